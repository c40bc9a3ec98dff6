package backend

import (
	"reflect"
	"testing"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/source/transport"
)

// The keys name files that an earlier version has written, so they must not change.
func TestCacheKeysAreStable(t *testing.T) {
	credentials, err := transport.ReadCredentials(map[string][]byte{
		"username": []byte("ada"), "password": []byte("a\"é\xff"),
		"known_hosts": []byte("hosts\n"), ".dockerconfigjson": []byte("{}"),
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	anonymous := Location{Type: v1.SourceTypeHelm, URL: "https://charts.invalid/"}
	private := Location{Type: v1.SourceTypeOCI, URL: "oci://charts.invalid", Credentials: credentials, PlainHTTP: true}
	for want, got := range map[string]string{
		"f4c15dfd42754af1b610ff12ce997a6f6e981684aa23b79cc03627ee6578ebd0": anonymous.CacheKey("index"),
		"1442da3d52c137699d4e1b9418bc1141d9b606fc7bdf258bfd2901f5647bdad1": private.CacheKey("web", "1.0.0"),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// A field that the key left out would let two locations share what they fetch.
func TestTheCacheKeyHasEveryField(t *testing.T) {
	const inKey, aboutFreshness = 5, 1
	if fields := reflect.TypeFor[Location]().NumField(); fields != inKey+aboutFreshness {
		t.Errorf("Location has %d fields; add the new one to CacheKey, without changing the existing keys", fields)
	}
}
