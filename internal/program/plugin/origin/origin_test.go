package origin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

func TestGitSources(t *testing.T) {
	for text, want := range map[string][4]string{
		"acme/providers//fly@v2":                     {"https", "https://github.com/acme/providers.git", "fly", "v2"},
		"acme/fly":                                   {"https", "https://github.com/acme/fly.git"},
		"git+https://example.com/a/b.git":            {"https", "https://example.com/a/b.git"},
		"https://example.com:8443/a//x/y/@feature/z": {"https", "https://example.com:8443/a", "x/y", "feature/z"},
		"ssh://git@example.com/a.git":                {"ssh", "ssh://git@example.com/a.git"},
		"git@example.com:a/b.git//x@main":            {"ssh", "git@example.com:a/b.git", "x", "main"},
	} {
		source, err := Parse(text, "", "")
		require.NoError(t, err, text)
		remote, err := source.Remote(false)
		require.NoError(t, err, text)
		assert.Equal(t, want, [4]string{remote.Protocol, remote.URL, source.Subdir, source.Ref})
	}
}

func refusalOf(text, ref, subdir string, allowInsecure bool) error {
	source, err := Parse(text, ref, subdir)
	if err == nil {
		_, err = source.Remote(allowInsecure)
	}
	return err
}

func TestInsecureTransportsNeedTheirFlag(t *testing.T) {
	for _, text := range []string{"http://example.com/a", "git://example.com/a", "git+file:///srv/a"} {
		assert.Equal(t, provider.CodeTrust, provider.Classify(refusalOf(text, "", "", false)).Code, text)
		assert.NoError(t, refusalOf(text, "", "", true))
	}
}

func TestRefusedSources(t *testing.T) {
	for _, c := range []struct {
		text, ref, subdir string
		want              provider.Code
	}{
		{text: "ext::helper hunter2", want: provider.CodeTrust},
		{text: "git+fd::3", want: provider.CodeTrust},
		{text: "ftp://example.com/a", want: provider.CodeTrust},
		{text: "https://me:hunter2@example.com/a", want: provider.CodeTrust},
		{text: "https://hunter2@example.com/a", want: provider.CodeTrust},
		{text: "https://me:hunter2/x@example.com/a", want: provider.CodeTrust},
		{text: "https://example.com/a?token=hunter2", want: provider.CodeTrust},
		{text: "ssh://me:hunter2@example.com/a", want: provider.CodeTrust},
		{text: "me:hunter2@example.com:a", want: provider.CodeTrust},
		{text: "ssh://-v/a", want: provider.CodeTrust},
		{text: "-v@example.com:a", want: provider.CodeTrust},
		{text: "", want: provider.CodeInstall},
		{text: "./missing", want: provider.CodeInstall},
		{text: "/missing/folder", want: provider.CodeInstall},
		{text: "registry:fly", want: provider.CodeInstall},
		{text: "origin.go", want: provider.CodeInstall},
		{text: "acme/fly", ref: "--quiet", want: provider.CodeInstall},
		{text: "acme/fly", ref: "a:b", want: provider.CodeInstall},
		{text: "acme/fly", subdir: "../a", want: provider.CodeInstall},
		{text: ".", subdir: "../tree", want: provider.CodeInstall},
		{text: ".", ref: "main", want: provider.CodeConfig},
		{text: "acme/fly@a", ref: "b", want: provider.CodeConfig},
	} {
		err := refusalOf(c.text, c.ref, c.subdir, true)
		require.Error(t, err, c)
		assert.Equal(t, c.want, provider.Classify(err).Code, c)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
