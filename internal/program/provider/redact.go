package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/ui"
)

// MaxQuote is how many characters Quote keeps.
const MaxQuote = 500

// shortestSecret keeps a value such as "1" from blanking every digit.
const shortestSecret = 4

// Secrets are values that no message may show.
type Secrets []string

// SecretsOf picks the secret values from a provider's options.
func SecretsOf(fields []Field, options Options) (secrets Secrets) {
	for _, field := range fields {
		if value := options[field.Key]; field.Secret && len(value) >= shortestSecret {
			quoted := strconv.Quote(value)
			secrets = append(secrets, value, quoted[1:len(quoted)-1], url.QueryEscape(value))
		}
	}
	// One secret may be a part of another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return slices.Compact(secrets)
}

// Blank replaces each secret with ***.
func (s Secrets) Blank(text string) string {
	for _, secret := range s {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// Quote makes a back end's own words fit for a message. Secrets go first, since half of one would not be recognised.
func (s Secrets) Quote(text string) string {
	return fmt.Sprintf("%.*s", MaxQuote, ui.OneLine(strings.TrimSpace(s.Blank(text))))
}

// BlankError keeps an error's code and what it matches, but none of the text of its causes if that shows a secret.
func (s Secrets) BlankError(err error) error {
	if err == nil || !s.areIn(err) {
		return err
	}
	coded := *Classify(err)
	coded.Message, coded.Suggestion = s.Blank(coded.Message), s.Blank(coded.Suggestion)
	if whole := coded.Message + "; " + coded.Suggestion; s.Blank(whole) != whole { // Classify has cut a secret in two
		coded.Message, coded.Suggestion, _ = strings.Cut(s.Blank(whole), "; ")
	}
	coded.Cause = withheld{err}
	return &coded
}

func (s Secrets) areIn(err error) bool {
	for ; err != nil; err = errors.Unwrap(err) {
		if text := err.Error(); s.Blank(text) != text {
			return true
		}
	}
	return false
}

type withheld struct{ cause error }

func (withheld) Error() string          { return "(not shown, as it holds a secret)" }
func (w withheld) Is(target error) bool { return errors.Is(w.cause, target) }
