package pack

import (
	"bytes"
	"testing"
)

// FuzzAdvertisement checks that filtering a list of refs adds nothing, and that doing it again changes nothing.
func FuzzAdvertisement(f *testing.F) {
	const hash = "0123456789abcdef0123456789abcdef01234567"
	f.Add([]byte("001e# service=git-upload-pack\n0000003d" + hash + " refs/heads/main\n003e" + hash + " refs/pull/1/head\n0000"))
	f.Fuzz(func(t *testing.T, listed []byte) {
		once, err := withoutOtherRefs(bytes.NewReader(listed))
		if err != nil {
			return
		}
		twice, err := withoutOtherRefs(bytes.NewReader(once.Bytes()))
		if err != nil || once.Len() > len(listed) || !bytes.Equal(once.Bytes(), twice.Bytes()) {
			t.Errorf("%q became %q, and then %q, %v", listed, once, twice, err)
		}
	})
}
