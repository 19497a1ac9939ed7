package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// transferScript makes a folder with one file of $1 bytes, and a folder with $2 small ones.
const transferScript = `
mkdir ~/transfers && cd ~/transfers && mkdir one many
head -c $1 /dev/urandom >one/large
cd many && mkdir {0..99}
for ((i = 0; i < $2; i++)); do printf '%1000s' $i >$((i % 100))/$i.txt; done`

func measureTransfers(w *workspace) (err error) {
	dir := filepath.Join(w.home, "transfers")
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := w.bash(transferScript, w.scaled(copiedBytes), w.scaled(copiedFiles))(); err != nil {
		return err
	}
	large, many, local := filepath.Join(dir, "one", "large"), filepath.Join(dir, "many"), filepath.Join(dir, "copy")
	return w.withFronts(func(f fronts) error {
		var peak int64
		copyOurs := func(verb, from, to string) step {
			return func() error {
				cmd := w.command(w.binaryCopy(), "sandbox", verb, f.id, from, to)
				if out, err := cmd.CombinedOutput(); err != nil {
					return fmt.Errorf("%w: %s", err, out)
				}
				peak = max(peak, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10)
				return nil
			}
		}
		// No run pays for writing out what the one before it left.
		emptyRemote, emptyLocal := f.cli("exec", f.id, "--", "rm -rf /copy; sync -f /"), w.bash(`rm -rf "$1"; sync -f ~`, local)
		upload := func(source string, ours ...way) job {
			theirs := way{name: "`docker cp`", run: w.docker("cp", source, f.container+":/copy"), limit: 1}
			return job{ours: ours, theirs: []way{theirs}, settle: emptyRemote, rounds: slowRounds}
		}
		download := func(what, source string) step {
			j := versus(what, copyOurs("download", "/source", local), "`docker cp`", w.docker("cp", f.container+":/source", local))
			return steps(f.cli("upload", f.id, source, "/source"), w.race(j.after(emptyLocal).times(slowRounds)), f.cli("exec", f.id, "--", "rm -r /source"))
		}
		err := steps(
			w.race(
				upload(large,
					way{name: "`sandbox upload`, large file", run: copyOurs("upload", large, "/copy")},
					way{name: "`sandbox upload`, large file in a folder", run: copyOurs("upload", filepath.Dir(large), "/copy")},
					way{name: "HTTP: write a large file", run: f.put(large, "/copy")}),
				upload(many, way{name: "`sandbox upload`, many files", run: copyOurs("upload", many, "/copy")}),
			),
			download("`sandbox download`, large file", large),
			download("`sandbox download`, many files", many),
		)()
		w.record("Those commands' peak RSS", "", figure{ours: megabytes(peak)})
		return err
	})
}

func (f fronts) put(source, target string) step {
	return func() error {
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer file.Close()
		return f.http.stream("PUT", f.route("/files/content?path="+target), file, io.Discard)
	}
}
