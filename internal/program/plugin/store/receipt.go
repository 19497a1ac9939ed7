package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/agentbox-cli/agentbox/internal/program/plugin/manifest"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/origin"
	"github.com/agentbox-cli/agentbox/internal/program/plugin/tree"
	"github.com/agentbox-cli/agentbox/internal/version"
)

const receiptVersion = 1

// Trust says what vouches for a plugin's files.
type Trust string

// The levels of trust.
const (
	// Pinned files came from a commit id, or matched a digest, that the user gave.
	Pinned   Trust = "pinned"
	Local    Trust = "local"
	Unpinned Trust = "unpinned"
	Linked   Trust = "link"
)

// Receipt records what was installed, and what the user consented to.
type Receipt struct {
	ReceiptVersion int           `json:"receipt_version"`
	ID             string        `json:"id"`
	Version        string        `json:"version"`
	Source         origin.Source `json:"source"`
	// TreeSHA256 is empty for a link.
	TreeSHA256     string    `json:"tree_sha256"`
	ManifestSHA256 string    `json:"manifest_sha256"`
	Trust          Trust     `json:"trust"`
	Consented      Consent   `json:"consented"`
	InstalledAt    time.Time `json:"installed_at"`
	InstalledBy    Program   `json:"installed_by"`
}

// Program is what wrote a receipt.
type Program struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// NewReceipt describes a manifest, whose text is raw, and the files around it.
func NewReceipt(m *manifest.Manifest, raw []byte, files tree.Tree, source origin.Source, trust Trust) Receipt {
	r := Receipt{
		ReceiptVersion: receiptVersion, ID: m.Provider.ID, Version: m.Provider.Version, Source: source,
		ManifestSHA256: tree.Sum(raw), Trust: trust, Consented: ConsentTo(m),
		InstalledAt: time.Now().UTC().Truncate(time.Second), InstalledBy: Program{"agentbox", version.Release()},
	}
	if trust != Linked {
		r.TreeSHA256 = files.Digest()
	}
	return r
}

// encode goes through a map, which sorts the keys.
func (r Receipt) encode() ([]byte, error) {
	var sorted any
	data, err := json.Marshal(r)
	if err := errors.Join(err, json.Unmarshal(data, &sorted)); err != nil {
		return nil, err
	}
	data, err = json.MarshalIndent(sorted, "", "  ")
	return append(data, '\n'), err
}

func readReceipt(file, id string) (Receipt, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return Receipt{}, err
	}
	var r Receipt
	if err := json.Unmarshal(data, &r); err != nil {
		return Receipt{}, fmt.Errorf("%s: %w", file, err)
	} else if r.ReceiptVersion != receiptVersion || r.ID != id {
		return Receipt{}, fmt.Errorf("%s has version %d and the id %q", file, r.ReceiptVersion, r.ID)
	}
	return r, nil
}
