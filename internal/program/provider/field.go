package provider

import (
	"cmp"
	"errors"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// FieldType is the kind of value that a Field takes.
type FieldType string

// The types. An empty one means TypeString.
const (
	TypeString FieldType = "string"
	TypeInt    FieldType = "int"
	TypeFloat  FieldType = "float"
	TypeBool   FieldType = "bool"
	TypeEnum   FieldType = "enum"
	TypePath   FieldType = "path"
	TypeURL    FieldType = "url"
	TypeCSV    FieldType = "csv"
)

// Field is an option of a provider.
type Field struct {
	Key      string    `json:"key"`
	Type     FieldType `json:"type"`
	Required bool      `json:"required"`
	// Secret values are stored apart, refused on the command line, and blanked in errors.
	Secret bool `json:"secret"`
	// Personal options put the user's own logins to use, so a client of the HTTP engine cannot set them.
	Personal bool `json:"-"`
	// Credential makes a missing value a failure to authenticate.
	Credential bool     `json:"credential"`
	Default    string   `json:"default,omitempty"`
	Choices    []string `json:"choices,omitempty"`
	// Env names more variables that give the value.
	Env         []string `json:"env,omitempty"`
	Description string   `json:"description"`
}

// Check returns a value in its usual spelling. Its error says what to give instead, and never repeats the value.
func (f Field) Check(text string) (string, error) {
	if strings.ContainsRune(text, 0) {
		return "", errors.New("give text with no NUL byte")
	}
	switch cmp.Or(f.Type, TypeString) {
	case TypeInt:
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return "", errors.New("give a whole number")
		}
		return strconv.FormatInt(number, 10), nil
	case TypeFloat:
		number, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return "", errors.New("give a number")
		}
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	case TypeBool:
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return "true", nil
		case "false", "no", "off", "0":
			return "false", nil
		}
		return "", errors.New("give true or false")
	case TypeEnum:
		if !slices.Contains(f.Choices, text) {
			return "", errors.New("give one of " + strings.Join(f.Choices, ", "))
		}
	case TypeURL:
		if address, err := url.Parse(text); err != nil || address.Scheme == "" || address.Host == "" {
			return "", errors.New("give a whole address, such as https://sandboxes.example.com")
		}
	case TypeString, TypePath, TypeCSV:
	}
	return text, nil
}
