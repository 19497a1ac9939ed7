// Command opensandbox is a mock of an OpenSandbox server and its execd. It runs
// in a throwaway container, whose files and processes all its sandboxes share.
package main

import (
	"crypto/rand"
	"encoding/json"
	"log"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"
)

type object = map[string]any

type sandbox struct {
	ID     string `json:"id"`
	Image  object `json:"image"`
	Status struct {
		State string `json:"state"`
	} `json:"status"`
	Metadata  map[string]string `json:"metadata"`
	CreatedAt time.Time         `json:"createdAt"`
	ExpiresAt time.Time         `json:"expiresAt"`

	env []string
	// next is the state after the next look, as the real server only accepts a change.
	next string
}

var (
	mutex     sync.Mutex
	sandboxes []*sandbox
	// faults are the requests that a client should never make.
	faults = []string{}
)

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, object{"code": code, "message": message})
}

func fault(what string) {
	mutex.Lock()
	defer mutex.Unlock()
	faults = append(faults, what)
}

func (s *sandbox) alive() bool { return time.Now().Before(s.ExpiresAt) }

func with(handle func(http.ResponseWriter, *http.Request, *sandbox)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		for _, s := range sandboxes {
			if s.ID == r.PathValue("id") && s.alive() {
				handle(w, r, s)
				return
			}
		}
		refuse(w, 404, "DOCKER::SANDBOX_NOT_FOUND", "no such sandbox")
	}
}

func create(w http.ResponseWriter, r *http.Request) {
	var order struct {
		Image                         object
		Entrypoint                    []string
		Timeout                       int
		Env, Metadata, ResourceLimits map[string]string
	}
	if json.NewDecoder(r.Body).Decode(&order) != nil || order.Timeout < 60 || len(order.Entrypoint) == 0 || order.ResourceLimits == nil {
		reply(w, 422, object{"detail": []string{"the request is not valid"}})
		return
	}
	s := &sandbox{ID: rand.Text(), Image: order.Image, Metadata: order.Metadata, CreatedAt: time.Now(), next: "Running"}
	s.Status.State, s.ExpiresAt = "Pending", time.Now().Add(time.Duration(order.Timeout)*time.Second)
	s.env = os.Environ()
	for name, value := range order.Env {
		s.env = append(s.env, name+"="+value)
	}
	mutex.Lock()
	defer mutex.Unlock()
	sandboxes = append(sandboxes, s)
	reply(w, 202, s)
}

// list has pages of one, whatever was asked.
func list(w http.ResponseWriter, r *http.Request) {
	mutex.Lock()
	defer mutex.Unlock()
	wanted, _ := url.ParseQuery(r.FormValue("metadata"))
	page, _ := strconv.Atoi(r.FormValue("page"))
	found := []*sandbox{}
	for _, s := range sandboxes {
		matches := s.alive()
		for key := range wanted {
			matches = matches && s.Metadata[key] == wanted.Get(key)
		}
		if matches {
			found = append(found, s)
		}
	}
	page = max(page, 1)
	reply(w, 200, object{"items": found[min(page-1, len(found)):min(page, len(found))], "pagination": object{"page": page, "hasNextPage": page < len(found)}})
}

func change(from, during, to string) http.HandlerFunc {
	return with(func(w http.ResponseWriter, _ *http.Request, s *sandbox) {
		if s.Status.State != from {
			refuse(w, 409, "DOCKER::SANDBOX_NOT_RUNNING", "the sandbox is "+s.Status.State)
			return
		}
		s.Status.State, s.next = during, to
		w.WriteHeader(202)
	})
}

func main() {
	api := http.NewServeMux()
	api.HandleFunc("POST /v1/sandboxes", create)
	api.HandleFunc("GET /v1/sandboxes", list)
	api.HandleFunc("GET /v1/sandboxes/{id}", with(func(w http.ResponseWriter, _ *http.Request, s *sandbox) {
		s.Status.State = s.next
		reply(w, 200, s)
	}))
	api.HandleFunc("DELETE /v1/sandboxes/{id}", with(func(w http.ResponseWriter, _ *http.Request, s *sandbox) {
		s.ExpiresAt = time.Time{}
		w.WriteHeader(204)
	}))
	api.HandleFunc("POST /v1/sandboxes/{id}/pause", change("Running", "Pausing", "Paused"))
	api.HandleFunc("POST /v1/sandboxes/{id}/resume", change("Paused", "Resuming", "Running"))
	api.HandleFunc("POST /v1/sandboxes/{id}/renew-expiration", with(func(w http.ResponseWriter, r *http.Request, s *sandbox) {
		_ = json.NewDecoder(r.Body).Decode(s)
		reply(w, 200, object{"expiresAt": s.ExpiresAt})
	}))
	api.HandleFunc("GET /v1/sandboxes/{id}/endpoints/{port}", with(func(w http.ResponseWriter, r *http.Request, s *sandbox) {
		if r.FormValue("use_server_proxy") == "true" { // an address that the key must not be sent to
			reply(w, 200, object{"endpoint": r.Host + "/elsewhere", "headers": object{accessHeader: s.ID}})
		} else {
			reply(w, 200, object{"endpoint": r.Host + "/proxy/" + r.PathValue("port")})
		}
	}))
	routeExecd(api)
	api.HandleFunc("GET /faults", func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		reply(w, 200, faults)
	})
	api.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fault(r.Method + " " + r.URL.Path)
		http.NotFound(w, r)
	})
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("OPEN-SANDBOX-CLIENT-IP") != "" {
			fault("the client's address")
		}
		if key := r.Header.Get("OPEN-SANDBOX-API-KEY"); key != os.Args[1] && r.URL.Path != "/faults" {
			refuse(w, 401, "INVALID_API_KEY", "not a key: "+key)
			return
		}
		api.ServeHTTP(w, r)
	})))
}
