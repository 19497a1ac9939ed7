//go:build linux

package guest

import (
	"context"
	"errors"
	"fmt"

	"github.com/agentbox-cli/agentbox/internal/wire"
)

// openerName is what programs run to show a URL, unless they run $BROWSER, which names it too.
const openerName = "xdg-open"

// openURL asks the supervisor, which decides.
func openURL(args []string) error {
	if len(args) != 1 {
		return errors.New("usage: " + openerName + " URL")
	}
	link, err := dialGuest()
	if err != nil {
		return fmt.Errorf("cannot reach the host's browser: %w", err)
	}
	return link.Call(context.Background(), wire.OpOpenURL, args[0], nil)
}

func (g *guest) passURL(url string) (any, error) {
	return nil, g.link.Load().Call(context.Background(), wire.OpOpenURL, url, nil)
}
