package otlp

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
)

// The protocols.
const (
	ProtocolGRPC = "grpc"
	ProtocolHTTP = "http/protobuf"
	ProtocolJSON = "http/json"
)

// Target is where one signal goes. TLS, compression and timeout are not in it:
// the official clients read those from the environment themselves.
type Target struct {
	// URL is complete, and empty if nothing is to be sent.
	URL      string
	Protocol string
	// Headers is nil if those of the environment are all there is.
	Headers map[string]string
}

// Resolve works out where a signal, "TRACES" or "METRICS", goes.
func Resolve(c Config, signal string) (Target, error) {
	const prefix = "OTEL_EXPORTER_OTLP_"
	own := func(name string) string { return strings.TrimSpace(os.Getenv(prefix + signal + "_" + name)) }
	env := func(name string) string { return cmp.Or(own(name), strings.TrimSpace(os.Getenv(prefix+name))) }

	t := Target{Protocol: cmp.Or(env("PROTOCOL"), c.Protocol, ProtocolHTTP)}
	endpoint := cmp.Or(env("ENDPOINT"), c.Endpoint)
	if endpoint == "" || os.Getenv("OTEL_"+signal+"_EXPORTER") == "none" {
		return t, nil
	}
	if t.Protocol != ProtocolGRPC && t.Protocol != ProtocolHTTP && t.Protocol != ProtocolJSON {
		return t, fmt.Errorf("the OTLP protocol %q is unknown; use %s, %s or %s", t.Protocol, ProtocolHTTP, ProtocolGRPC, ProtocolJSON)
	}
	if t.Protocol == ProtocolGRPC && !strings.Contains(endpoint, "://") {
		scheme := "https://"
		if strings.EqualFold(env("INSECURE"), "true") {
			scheme = "http://"
		}
		endpoint = scheme + endpoint
	}
	// The message leaves the endpoint out, as it may hold a password.
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return t, errors.New("the OTLP endpoint is not an http or https URL; write it like http://localhost:4318")
	}
	if own("ENDPOINT") == "" && t.Protocol != ProtocolGRPC {
		u = u.JoinPath("v1", strings.ToLower(signal))
	}

	if env("HEADERS") == "" {
		t.Headers = maps.Clone(c.Headers)
		if password, ok := u.User.Password(); ok {
			if t.Headers == nil {
				t.Headers = map[string]string{}
			}
			t.Headers["authorization"] = "Basic " + base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password))
		}
	}
	u.User = nil
	t.URL = u.String()
	return t, nil
}

// Address is the target's scheme and host: all of it that is safe to show.
func (t Target) Address() string {
	u, err := url.Parse(t.URL)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

// Resource returns the attributes of a service, with those of OTEL_RESOURCE_ATTRIBUTES.
func Resource(service, version string) []attribute.KeyValue {
	attributes := []attribute.KeyValue{attribute.String("telemetry.sdk.name", "loopscope"), attribute.String("telemetry.sdk.version", version)}
	if host, err := os.Hostname(); err == nil {
		attributes = append(attributes, attribute.String("host.name", host))
	}
	attributes = append(attributes, resource.Environment().Attributes()...)
	set := attribute.NewSet(append(attributes, attribute.String("service.name", service))...)
	return set.ToSlice()
}
