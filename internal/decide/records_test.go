package decide

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/helmward/helmward/api/v1"
	"github.com/helmward/helmward/internal/record"
)

// Both tokens are stored with revisions. If one changes, updating Helmward disowns or retries releases.
func TestTokensNeverChange(t *testing.T) {
	release := &v1.HelmRelease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: given().Spec}
	if got := record.OwnerToken(release); got != "s43vmrvr32z5fvoea3grk5iagx2suof6wjbbd3jn2zxiqjf7cx4q" {
		t.Errorf("owner: %s", got)
	}
	if got := GoalToken(release, "H", "D"); got != "tdxxejp3prcxoaibwcrtfl3ifpq64kwkmrwp2shwoxuhtx3hajwq" {
		t.Errorf("goal: %s", got)
	}
}
