package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"
)

// Latest stands for the version that the maker recommends.
const Latest = "latest"

// LookupTimeout is how long to wait for a look-up that the user can do without.
const LookupTimeout = 8 * time.Second

// ErrNotPublished means that a channel does not have what was asked for.
var ErrNotPublished = errors.New("not published")

// Client reaches the makers. The zero value is ready to use.
type Client struct {
	// Transport replaces the default one, which honours HTTPS_PROXY and SSL_CERT_FILE.
	Transport http.RoundTripper
	// Impatient turns retries off, for a look-up that the user can do without.
	Impatient bool
	// Project is a folder that a sandbox can write, so no npm or node is taken from it.
	Project string
	// Token, if set, is sent as a bearer token to the host that is asked.
	Token string

	knownETag string
}

// Progress hears how a download goes.
type Progress interface {
	// Step begins a step of size bytes, or of unknown size if that is not positive,
	// and returns a writer that counts the bytes done.
	Step(name string, size int64) io.Writer
}

// Build describes an unpacked download.
type Build struct {
	// Executable is relative to the folder that was filled.
	Executable string `json:"executable"`
	// Channel is "npm" or "direct".
	Channel string `json:"channel"`
	// Verified is false where the maker publishes no checksum.
	Verified bool `json:"verified"`
}

// channel is one way to get a program.
type channel interface {
	latest(ctx context.Context) (string, error)
	versions(ctx context.Context) ([]string, error)
	// download saves a checked file in the folder scratch.
	download(ctx context.Context, target Target, scratch string, progress Progress) (artifact, error)
}

// artifact is a downloaded file and what is needed to unpack it.
type artifact struct {
	path       string
	archive    bool
	root       string
	executable []string
	channel    string
	verified   bool
}

// ask puts a question to each channel in turn, until one has the thing. Any other failure
// is final: a download that npm found corrupt is no reason to go around the user's registry.
func ask[T any](c Client, source Source, question func(channel) (T, error)) (answer T, err error) {
	var channels []channel
	if source.NPM != nil && c.hasNPM() {
		channels = append(channels, npmChannel{NPM: *source.NPM, client: c})
	}
	if source.Direct != nil {
		channels = append(channels, directChannel{Direct: *source.Direct, client: c})
	}
	if len(channels) == 0 {
		return answer, errors.New("it is published only on npm, and there is no npm on your PATH; install Node.js, then try again")
	}
	for _, channel := range channels {
		answer, failure := question(channel)
		if failure == nil {
			return answer, nil
		}
		if errors.Is(failure, context.DeadlineExceeded) {
			return answer, errors.New("no usable answer in time; check your connection, and any proxy")
		}
		if err == nil {
			err = failure
		} else {
			err = fmt.Errorf("%s; %w", err.Error(), failure)
		}
		if !errors.Is(failure, ErrNotPublished) {
			break
		}
	}
	return answer, err
}

// Latest returns the version that the maker recommends.
func (c Client) Latest(ctx context.Context, source Source) (string, error) {
	return ask(c, source, func(channel channel) (string, error) {
		text, err := channel.latest(ctx)
		if err != nil {
			return "", err
		}
		return ParseVersion(text)
	})
}

// Resolve turns what the user typed, a version or Latest, into a version.
func (c Client) Resolve(ctx context.Context, source Source, typed string, progress Progress) (string, error) {
	if typed != Latest {
		return ParseVersion(typed)
	}
	progress.Step("finding the latest version", 0)
	return c.Latest(ctx, source)
}

// Versions lists the stable versions, newest first. Some makers name only their latest.
func (c Client) Versions(ctx context.Context, source Source) ([]string, error) {
	versions, err := ask(c, source, func(channel channel) ([]string, error) { return channel.versions(ctx) })
	versions = slices.DeleteFunc(versions, func(version string) bool {
		parsed, err := ParseVersion(version)
		return err != nil || parsed != version
	})
	SortVersions(versions)
	return versions, err
}

// SortVersions puts the newest first.
func SortVersions(versions []string) {
	slices.SortStableFunc(versions, func(a, b string) int { return Compare(b, a) })
}

// Compare orders two versions as cmp.Compare does. One that is not a version comes first.
func Compare(a, b string) int {
	parse := func(text string) *semver.Version {
		if version, err := semver.NewVersion(text); err == nil {
			return version
		}
		return &semver.Version{}
	}
	return parse(a).Compare(parse(b))
}

// Fetch downloads a build, checks it, and unpacks it into the new folder dir. It keeps the
// download beside dir meanwhile. After a failure, dir may be partly filled.
func (c Client) Fetch(ctx context.Context, source Source, target Target, dir string, progress Progress) (Build, error) {
	scratch, err := os.MkdirTemp(filepath.Dir(dir), "download-")
	if err != nil {
		return Build{}, err
	}
	defer os.RemoveAll(scratch)
	file, err := ask(c, source, func(channel channel) (artifact, error) {
		return channel.download(ctx, target, scratch, progress)
	})
	if err != nil {
		return Build{}, err
	}
	executable, err := file.unpack(ctx, dir, progress)
	if err != nil {
		return Build{}, fmt.Errorf("cannot unpack the download: %w", err)
	}
	return Build{Executable: executable, Channel: file.channel, Verified: file.verified}, nil
}
