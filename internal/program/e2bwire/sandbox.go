package e2bwire

import "time"

// NewSandbox asks for a sandbox. Like Timeout, it counts in seconds.
type NewSandbox struct {
	TemplateID string            `json:"templateID"`
	Timeout    float64           `json:"timeout"`
	Metadata   map[string]string `json:"metadata,omitempty"`
	EnvVars    map[string]string `json:"envVars,omitempty"`
	Internet   *bool             `json:"allow_internet_access,omitempty"`
	// Secure makes envd demand the access token. Without it, the older route leaves a sandbox open to whoever knows its id.
	Secure bool `json:"secure"`

	AutoPause    bool           `json:"autoPause,omitempty"`
	Network      map[string]any `json:"network,omitempty"`
	MCP          map[string]any `json:"mcp,omitempty"`
	IAM          map[string]any `json:"iam,omitempty"`
	VolumeMounts []any          `json:"volumeMounts,omitempty"`
}

// Timeout is the request of the routes timeout, connect and resume.
type Timeout struct {
	Seconds float64 `json:"timeout"`
}

// Sandbox describes a sandbox. The reply to a NewSandbox may end before StartedAt.
type Sandbox struct {
	SandboxID          string `json:"sandboxID"`
	TemplateID         string `json:"templateID"`
	Alias              string `json:"alias,omitempty"`
	ClientID           string `json:"clientID"`
	Domain             string `json:"domain,omitempty"`
	EnvdVersion        string `json:"envdVersion"`
	EnvdAccessToken    string `json:"envdAccessToken"`
	TrafficAccessToken string `json:"trafficAccessToken"`

	StartedAt  Time              `json:"startedAt"`
	EndAt      Time              `json:"endAt"`
	State      string            `json:"state"`
	Metadata   map[string]string `json:"metadata"`
	CPUCount   float64           `json:"cpuCount"`
	MemoryMB   int64             `json:"memoryMB"`
	DiskSizeMB int64             `json:"diskSizeMB"`
}

// Time is zero where a server sends an empty string.
type Time struct{ time.Time }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	if string(data) == `""` {
		return nil
	}
	return t.Time.UnmarshalJSON(data)
}

// Metric is one sample of what a sandbox uses.
type Metric struct {
	Timestamp     time.Time `json:"timestamp"`
	TimestampUnix int64     `json:"timestampUnix"`
	CPUCount      float64   `json:"cpuCount"`
	// CPUUsedPct is 100 when all cores are busy.
	CPUUsedPct *float64 `json:"cpuUsedPct,omitempty"`
	MemUsed    *int64   `json:"memUsed"`
	MemTotal   int64    `json:"memTotal"`
	DiskUsed   uint64   `json:"diskUsed"`
	DiskTotal  uint64   `json:"diskTotal"`
}
