package supervised

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// worthLending is about what the channel carries while a helper container starts.
const worthLending = 64 << 20

// WriteFile implements provider.Files. A large file that cannot be lent, as to a remote engine, goes the usual way.
func (s *Sandbox) WriteFile(ctx context.Context, file wire.FileRequest, content io.Reader) (entry wire.Entry, err error) {
	if loan, worthIt := loanOf(content); worthIt {
		if loan.Target = file; s.link.Call(ctx, wire.OpBorrow, loan, &entry) == nil {
			return entry, nil
		}
	}
	return s.guest.WriteFile(ctx, file, content)
}

func loanOf(content io.Reader) (loan wire.Loan, worthIt bool) {
	file, isFile := content.(*os.File)
	if !isFile {
		return loan, false
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() < worthLending {
		return loan, false
	}
	if offset, err := file.Seek(0, io.SeekCurrent); err != nil || offset != 0 {
		return loan, false
	}
	loan.Identity = wire.Identity(info)
	loan.Source, err = filepath.Abs(file.Name())
	return loan, err == nil
}
