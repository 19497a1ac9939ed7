package settings

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"

	"github.com/agentbox-cli/agentbox/internal/lib/ascii"
	"github.com/agentbox-cli/agentbox/internal/lib/yamlfile"
)

func text(value any) (string, error) {
	switch value.(type) {
	case nil, []any, map[string]any:
		return "", errors.New("must be text; put it in quotes")
	}
	return fmt.Sprint(value), nil
}

func word(value any) (string, error) {
	s, err := text(value)
	if err == nil && (s == "" || strings.ContainsFunc(s, unicode.IsSpace)) {
		err = fmt.Errorf("%q must be one word; separate a list's entries with commas", s)
	}
	return s, err
}

// checked keeps a word as it was written, if parse takes it.
func checked[T any](parse func(string) (T, error)) func(any) (string, error) {
	return func(value any) (string, error) {
		s, err := word(value)
		if err == nil {
			_, err = parse(s)
		}
		return s, err
	}
}

// boolean takes text too, since a ${VARIABLE} always yields text.
func boolean(value any) (bool, error) {
	truth, ok := yamlfile.Boolean(fmt.Sprint(value))
	if !ok {
		return false, fmt.Errorf("%q must be true or false", fmt.Sprint(value))
	}
	return truth, nil
}

func mode(value any) (Mode, error) {
	m := Mode(fmt.Sprint(value))
	if m != Allowlist && m != Public && m != None {
		return "", fmt.Errorf("%q must be %s, %s or %s", m, Allowlist, Public, None)
	}
	return m, nil
}

func port(value any) (uint16, error) {
	number, err := strconv.ParseUint(fmt.Sprint(value), 10, 16)
	if err != nil || number == 0 {
		return 0, fmt.Errorf("%q must be a port, from 1 to 65535", fmt.Sprint(value))
	}
	return uint16(number), nil
}

// debianPackage takes name, name:arch, name=version and name/release, and nothing that a shell or apt would read otherwise.
func debianPackage(value any) (string, error) {
	name, err := word(value)
	if err == nil && !ascii.IsName(name, ascii.Lower+ascii.Digits, ascii.Upper+"+-.:=~/") {
		err = fmt.Errorf("%q is not the name of a Debian package", name)
	}
	return name, err
}

func variableName(value any) (string, error) {
	name, err := word(value)
	if err == nil && !ascii.IsVariable(name) {
		err = fmt.Errorf("%q is not the name of a variable", name)
	}
	return name, err
}

func imagePath(value any) (string, error) {
	name, err := text(value)
	if err == nil && (!path.IsAbs(name) || path.Clean(name) != name || name == "/") {
		err = fmt.Errorf("%q must be a file's full path, such as /etc/tool.conf", name)
	}
	return name, err
}
