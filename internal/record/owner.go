package record

import v1 "github.com/helmward/helmward/api/v1"

// OwnerToken names a HelmRelease on its records. It leaves out the UID, so that a HelmRelease restored from a backup
// still owns its release.
func OwnerToken(hr *v1.HelmRelease) string {
	return Token(hr.Namespace, hr.Name)
}

// OwnedBy tells whether the release that is installed now is a HelmRelease's.
func (h History) OwnedBy(hr *v1.HelmRelease) bool {
	marked := h.Current().LastMarked()
	return marked != nil && marked.Owner == OwnerToken(hr)
}
