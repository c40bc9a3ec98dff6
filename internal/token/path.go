package token

import (
	"net/url"
	"strings"

	"github.com/helmward/helmward/internal/registration"
)

// Prefix begins the path of every route with a token. The token and the name of the route follow.
const Prefix = "/trusted/"

func pathOf(token, route string) string {
	return Prefix + token + "/" + route
}

// tokenIn returns the token in the path of an entry, or "".
func tokenIn(entry registration.Entry) string {
	rest, found := strings.CutPrefix(entryPath(entry), Prefix)
	if !found {
		return ""
	}
	token, _, _ := strings.Cut(rest, "/")
	return token
}

// entryPath is the path that the API server calls, whether the entry names a Service or a URL.
func entryPath(entry registration.Entry) string {
	if entry.URL != nil {
		return entryURL(entry).Path
	}
	if entry.Service.Path == nil {
		return ""
	}
	return *entry.Service.Path
}

func setEntryPath(entry registration.Entry, path string) {
	if entry.URL == nil {
		entry.Service.Path = &path
		return
	}
	address := entryURL(entry)
	address.Path = path
	entry.URL = new(address.String())
}

func entryURL(entry registration.Entry) *url.URL {
	parsed, _ := url.Parse(*entry.URL) // The API server stores no URL that does not parse.
	return parsed
}
