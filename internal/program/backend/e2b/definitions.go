// Package e2b is the provider for E2B, and for the services that copy its protocol. They differ only in their settings.
package e2b

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/agentbox-cli/agentbox/internal/program/provider"
	"github.com/agentbox-cli/agentbox/internal/wire"
)

// The options.
const (
	optionKey        = "api_key"
	optionBaseURL    = "base_url"
	optionDomain     = "domain"
	optionSandboxURL = "sandbox_url"
	optionProxy      = "proxy"
	optionProtocol   = "protocol"
)

func features() []provider.Feature {
	return []provider.Feature{
		provider.FeatureLifecycle, provider.FeatureTimeout, provider.FeaturePause,
		provider.FeatureExec, provider.FeatureStream, provider.FeatureProcesses, provider.FeatureTerminal,
		provider.FeatureFiles, provider.FeatureWatch, provider.FeatureTransfer, provider.FeaturePortURL, provider.FeatureCode,
	}
}

func define(id, name, description string, settle func(provider.Options) settings, fields ...provider.Field) provider.Definition {
	return provider.Definition{
		ID: id, Name: name, Description: description, Features: features(), Fields: fields,
		Open: func(_ context.Context, host provider.Host) (provider.Provider, error) {
			if err := checkAddresses(id, host.Options); err != nil {
				return nil, err
			}
			s := settle(host.Options)
			s.id, s.key = id, host.Options[optionKey]
			return open(s), nil
		},
	}
}

// Definition is E2B's cloud, or any server of its protocol. It alone reads the variables of E2B's SDKs.
func Definition() provider.Definition {
	return define("e2b", "E2B", "E2B's cloud sandboxes", e2bSettings,
		provider.Field{Key: optionKey, Type: provider.TypeString, Required: true, Secret: true, Credential: true, Env: []string{"E2B_API_KEY"}, Description: "The API key"},
		provider.Field{Key: optionDomain, Type: provider.TypeString, Default: "e2b.app", Env: []string{"E2B_DOMAIN"}, Description: "The domain of the API and the sandboxes"},
		provider.Field{Key: optionBaseURL, Type: provider.TypeURL, Env: []string{"E2B_API_URL"}, Description: "The API, if not https://api.DOMAIN"},
		provider.Field{Key: optionSandboxURL, Type: provider.TypeURL, Env: []string{"E2B_SANDBOX_URL"}, Description: "One address for the commands and files of all sandboxes"},
	)
}

func e2bSettings(options provider.Options) settings {
	return settings{
		api: cmp.Or(options[optionBaseURL], "https://api."+options[optionDomain]), envdURL: options[optionSandboxURL],
		scheme: "https", domain: options[optionDomain], domainFromReply: true, canGoOffline: true,
		create: []string{"/v2/sandboxes", "/sandboxes"}, resume: connectRoutes(),
	}
}

func connectRoutes() []string {
	return []string{"/v2/sandboxes/{id}/connect", "/sandboxes/{id}/connect", "/sandboxes/{id}/resume"}
}

// CubeSandbox is Tencent's, which its users host themselves.
func CubeSandbox() provider.Definition {
	return define("cubesandbox", "CubeSandbox", "A CubeSandbox installation", cubeSettings,
		provider.Field{Key: optionBaseURL, Type: provider.TypeURL, Default: "http://127.0.0.1:3000", Description: "CubeAPI's address"},
		provider.Field{Key: optionKey, Type: provider.TypeString, Secret: true, Credential: true, Description: "The API key, if CubeAPI wants one"},
		provider.Field{Key: optionDomain, Type: provider.TypeString, Default: cubeDomain, Description: "The domain of the sandboxes"},
		provider.Field{Key: optionProxy, Type: provider.TypeString, Description: "CubeProxy's HOST:PORT, where no DNS leads that domain to it"},
	)
}

func cubeSettings(options provider.Options) settings {
	return settings{
		api: options[optionBaseURL], scheme: "http", domain: options[optionDomain], domainFromReply: true, canGoOffline: true,
		dial: cubeDial(options[optionProxy]), user: wire.Root,
		create: []string{"/sandboxes"}, resume: []string{"/sandboxes/{id}/resume"},
	}
}

// AlicloudContainer is OpenKruise's sandbox-manager, as Alibaba Cloud runs it.
func AlicloudContainer() provider.Definition {
	definition := define("alicloud-container", "Alibaba Cloud Agent Sandbox", "The container edition of Alibaba Cloud's sandboxes (OpenKruise)", kruiseSettings,
		provider.Field{Key: optionKey, Type: provider.TypeString, Required: true, Secret: true, Credential: true, Description: "The API key"},
		provider.Field{Key: optionDomain, Type: provider.TypeString, Description: "The sandbox-manager's domain"},
		provider.Field{Key: optionBaseURL, Type: provider.TypeURL, Description: "The API, if not where the domain and the protocol put it"},
		provider.Field{Key: optionProtocol, Type: provider.TypeEnum, Choices: []string{"native", "private"}, Default: "native", Description: "native routes by host name, and private by path"},
	)
	definition.AnyOf = [][]string{{optionDomain}, {optionBaseURL}}
	return definition
}

func kruiseSettings(options provider.Options) settings {
	const privateAPI = "/kruise/api"
	s := settings{api: strings.TrimRight(options[optionBaseURL], "/"), scheme: "https", domain: options[optionDomain], create: []string{"/sandboxes"}, resume: connectRoutes()}
	if api, err := url.Parse(s.api); s.domain == "" && err == nil {
		s.domain = strings.TrimPrefix(api.Host, "api.")
	}
	if options[optionProtocol] != "private" {
		s.api = cmp.Or(s.api, "https://api."+s.domain)
		return s
	}
	s.api, s.pathRoot = cmp.Or(s.api, "https://"+s.domain+privateAPI), "https://"+s.domain+"/kruise"
	if strings.HasSuffix(s.api, privateAPI) {
		s.pathRoot = strings.TrimSuffix(s.api, "/api")
	}
	return s
}
