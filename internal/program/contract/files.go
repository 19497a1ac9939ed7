package contract

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

func at(name string) wire.FileRequest { return wire.FileRequest{Path: name} }

func (t *trial) holds(name, want string) error {
	file, err := t.box.ReadFile(t.ctx, at(name))
	if err != nil {
		return err
	}
	defer file.Close()
	got, err := io.ReadAll(io.LimitReader(file, 1<<20))
	return cmp.Or(err, same("the content of "+name, string(got), want))
}

func (t *trial) roundTrip(name, content string) error {
	if _, err := t.box.WriteFile(t.ctx, at(name), strings.NewReader(content)); err != nil {
		return err
	}
	return t.holds(name, content)
}

func (t *trial) lacks(name string) error {
	return failsWith("looking at "+name, second(t.box.Stat(t.ctx, at(name))), provider.CodeNoFile, provider.CodeMissing)
}

// keepsEveryByte overwrites one file with ever shorter content, which must also cut it.
func keepsEveryByte(t *trial) error {
	everyByte := make([]byte, 256)
	for i := range everyByte {
		everyByte[i] = byte(i)
	}
	const name = "/contract.bin"
	return cmp.Or(t.roundTrip(name, string(everyByte)), t.roundTrip(name, "grüße, 世界 🙂"), t.roundTrip(name, "x"))
}

func worksWithFolders(t *trial) error {
	const dir, before, after = "/contract", "/contract/a.txt", "/contract/b.txt"
	if err := cmp.Or(second(t.box.MakeDir(t.ctx, at(dir))), t.roundTrip(before, "four")); err != nil {
		return err
	}
	entries, listErr := t.box.List(t.ctx, at(dir))
	var names []string
	for _, entry := range entries {
		names = append(names, fmt.Sprint(path.Base(entry.Path), " ", entry.Kind(), " ", entry.Size))
	}
	folder, statErr := t.box.Stat(t.ctx, at(dir))
	return cmp.Or(
		listErr, same("the folder's list", strings.Join(names, ", "), "a.txt file 4"), statErr, same("the kind of "+dir, folder.Kind(), "directory"),
		second(t.box.Move(t.ctx, wire.FileRequest{Path: before, To: after})), t.holds(after, "four"), t.lacks(before),
		t.box.Remove(t.ctx, at(after)), t.lacks(after), t.box.Remove(t.ctx, at(dir)), t.lacks(dir),
	)
}

func missesFile(t *trial) error {
	return failsWith("reading a missing file", t.holds("/contract-missing", ""), provider.CodeNoFile, provider.CodeMissing)
}
