package source

import (
	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/address"
	"github.com/helmward/helmward/internal/source/backend"
	"github.com/helmward/helmward/internal/source/cache"
	"github.com/helmward/helmward/internal/source/failure"
	"github.com/helmward/helmward/internal/source/git"
	"github.com/helmward/helmward/internal/source/oci"
	"github.com/helmward/helmward/internal/source/transport"
	"github.com/helmward/helmward/internal/source/versions"
)

// These types are defined in the packages below this one. The aliases let callers import only package source.
type (
	// Options configure the caches and the limits of a Sources.
	Options = backend.Options
	// Location is the URL of a source, and how to access it.
	Location = backend.Location
	// Request names a chart.
	Request = backend.Request
	// Resolved is the result of a Request.
	Resolved = backend.Resolved
	// Dependency is a chart that was fetched for another.
	Dependency = backend.Dependency
	// GitFile is one file of a commit.
	GitFile = git.File
	// Credentials are the logins, keys and certificates for a source.
	Credentials = transport.Credentials
	// Freshness says which cached results are acceptable, and how long to wait for a new one.
	Freshness = cache.Freshness
	// Expiry says when a result may change.
	Expiry = cache.Expiry
	// Error is a failure to resolve a chart.
	Error = failure.Error
	// Kind sorts failures by what can be done about them.
	Kind = failure.Kind
	// Part is the part of a request that a failure is about.
	Part = failure.Part
)

// The kinds of failure. Package failure describes each.
const (
	Invalid     = failure.Invalid
	NotFound    = failure.NotFound
	Denied      = failure.Denied
	Forbidden   = failure.Forbidden
	BadChart    = failure.BadChart
	Unreachable = failure.Unreachable
	Pending     = failure.Pending
	Unverified  = failure.Unverified
)

// The parts of a request.
const (
	PartURL         = failure.PartURL
	PartCredentials = failure.PartCredentials
	PartName        = failure.PartName
	PartVersion     = failure.PartVersion
	PartRef         = failure.PartRef
	PartPath        = failure.PartPath
	PartAccount     = failure.PartAccount
)

// InferType guesses the type of a source from its URL.
func InferType(url string) v1.SourceType { return address.InferType(url) }

// Shown returns a URL without the parts that may hold a password or a token.
func Shown(url string) string { return address.Redact(url) }

// IsExact reports whether text names one version rather than a range.
func IsExact(text string) bool { return versions.IsExact(text) }

// Allows reports whether a version is in a range.
func Allows(wanted, version string) bool { return versions.Allows(wanted, version) }

// Withdrawn reports whether a source has removed a deployed version. See versions.Withdrawn.
func Withdrawn(wanted, deployed, resolved string) bool {
	return versions.Withdrawn(wanted, deployed, resolved)
}

// CompareVersions orders two versions, the lower first. A text that is no version is lower than any.
func CompareVersions(a, b string) int { return versions.Compare(a, b) }

// DigestIn returns the digest of a manifest that a ref names, or "" if it names none.
func DigestIn(ref string) string { return oci.DigestIn(ref) }
