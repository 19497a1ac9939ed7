package local

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// Lender is a Backend that may see this machine's files, and can run the helper of wire.OpBorrow.
type Lender interface {
	Lend(ctx context.Context, id, socket string, loan wire.Loan) error
}

func (s *supervisor) borrow(loan wire.Loan) (entry wire.Entry, err error) {
	lender, lends := s.backend.(Lender)
	guest := s.guest.Load()
	if !lends || guest == nil {
		return entry, errors.ErrUnsupported
	}
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	loan.Target.To = "agentbox-" + rand.Text()
	take := wire.OpTakeFile
	if loan.IsSocket {
		take = wire.OpTakeLink
	}
	stream, err := guest.Start(ctx, take, loan.Target, nil)
	if err != nil {
		return entry, err
	}
	defer wire.Abort(stream)
	if err = lender.Lend(ctx, s.id, loan.Target.To, loan); err == nil {
		err = guest.Receive(stream, &entry)
	}
	return entry, err
}
