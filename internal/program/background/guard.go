package background

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/hex"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// NewToken returns 160 random bits in hexadecimal.
func NewToken() string {
	token := make([]byte, 20)
	_, _ = rand.Read(token) // never fails
	return hex.EncodeToString(token)
}

// SameToken compares in constant time. An empty token matches nothing.
func SameToken(given, want string) bool {
	return want != "" && subtle.ConstantTimeCompare([]byte(given), []byte(want)) == 1
}

// Bearer returns the request's bearer token, if it has one.
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// localOnly keeps web pages out. A browser sends an Origin, or, after DNS rebinding, the page's own Host.
func localOnly(next http.Handler, refuse func(http.ResponseWriter, *http.Request, string)) http.Handler {
	if refuse == nil {
		refuse = func(w http.ResponseWriter, _ *http.Request, reason string) {
			http.Error(w, reason, http.StatusForbidden)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		address, _ := netip.ParseAddr(name)
		switch {
		case !address.IsLoopback() && !strings.EqualFold(name, "localhost"):
			refuse(w, r, "the Host header must be 127.0.0.1 or localhost")
		case len(r.Header.Values("Origin")) > 0:
			refuse(w, r, "requests from web pages are refused; send no Origin header")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func withSubdomains(main, subdomains http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subdomains != nil && strings.HasSuffix((&url.URL{Host: r.Host}).Hostname(), ".localhost") {
			subdomains.ServeHTTP(w, r)
		} else {
			main.ServeHTTP(w, r)
		}
	})
}
