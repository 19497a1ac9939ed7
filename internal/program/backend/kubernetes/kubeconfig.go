package kubernetes

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
)

const dialTimeout = 10 * time.Second

// target is where sandboxes go.
type target struct {
	// files are absolute, and joined as in $KUBECONFIG.
	files, context, namespace string
	config                    *rest.Config
}

// findTarget reads the kubeconfig as kubectl does, but falls back on no other address.
func findTarget(options provider.Options) (target, error) {
	files := filepath.SplitList(options["kubeconfig"])
	if len(files) == 0 {
		files = slices.DeleteFunc(clientcmd.NewDefaultClientConfigLoadingRules().Precedence, func(file string) bool { return file == "" })
	}
	for i, file := range files {
		absolute, _ := filepath.Abs(file) // a supervisor works in another folder
		files[i] = cmp.Or(absolute, file)
	}
	found := target{files: strings.Join(files, string(filepath.ListSeparator))}
	loaded, err := (&clientcmd.ClientConfigLoadingRules{Precedence: files}).Load()
	if err != nil {
		return found, provider.Invalid(fmt.Sprintf("cannot read the kubeconfig: %v", err), "correct it until `kubectl config view` works")
	}
	if len(loaded.Contexts) == 0 {
		return found, provider.Invalid("there is no kubeconfig with a context at "+found.files,
			"set KUBECONFIG, or the option kubeconfig of provider "+Name)
	}
	found.context = cmp.Or(options["context"], loaded.CurrentContext)
	chosen := loaded.Contexts[found.context]
	if chosen == nil {
		return found, provider.Invalid(fmt.Sprintf("the kubeconfig %s has no context %q", found.files, found.context),
			"set the option context to one of "+strings.Join(slices.Sorted(maps.Keys(loaded.Contexts)), ", "))
	}
	found.namespace = cmp.Or(options["namespace"], chosen.Namespace, "default")
	if len(validation.ValidateNamespaceName(found.namespace, false)) > 0 {
		return found, provider.Invalid(fmt.Sprintf("%q cannot be a namespace", found.namespace), "set the option namespace to one from `kubectl get namespaces`")
	}
	found.config, err = clientcmd.NewNonInteractiveClientConfig(*loaded, found.context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return found, found.unusable(err)
	}
	return found, nil
}

func (t target) unusable(err error) error {
	return provider.Invalid(fmt.Sprintf("cannot use the context %s of %s: %v", t.context, t.files, err), "correct it until `kubectl version` works")
}

// pin lets a sandbox be found again after `kubectl config use-context`, and from a shell with another $KUBECONFIG.
func pin(options provider.Options) (provider.Options, error) {
	found, err := findTarget(options)
	pinned := provider.Options{}
	maps.Copy(pinned, options)
	pinned["kubeconfig"], pinned["context"], pinned["namespace"] = found.files, found.context, found.namespace
	return pinned, err
}

// client follows no redirect, since its transport would add the user's token to that request too.
func (t target) client() (*http.Client, error) {
	t.config.UserAgent, t.config.QPS, t.config.WarningHandler = "agentbox", -1, rest.NoWarnings{}
	t.config.Dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	transport, err := rest.TransportFor(t.config)
	if err != nil {
		return nil, t.unusable(err)
	}
	return &http.Client{
		Transport: transport, Timeout: callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}
