package record

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"sort"
	"strings"
	"testing"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	helmtime "helm.sh/helm/v3/pkg/time"
)

func storedJSON(t *testing.T, revision *Revision) []byte {
	t.Helper()
	secret, err := revision.secret()
	if err != nil {
		t.Fatal(err)
	}
	plain, err := unpack(secret.Data[secretKey])
	if err != nil {
		t.Fatal(err)
	}
	return plain
}

func TestARewrittenRecordKeepsWhatHelm3DoesNotKnow(t *testing.T) {
	const written = `{"name":"web","version":3,"namespace":"shop","apply_method":"ssa","future":{"a":[1]},"manifest":"m",
		"config":{"large":12345678901234567890},
		"info":{"first_deployed":"2026-01-01T00:00:00Z","last_deployed":"2026-01-02T00:00:00Z","deleted":"",
			"status":"deployed","description":"Rollback to 1","rollback_revision":1,"future":true},
		"chart":{"metadata":{"name":"app"},"modtime":"2026-01-01T00:00:00Z","schemamodtime":"2026-01-01T00:00:01Z",
			"templates":[{"name":"a","data":"YQ==","modtime":"2026-01-01T00:00:02Z"}]}}`
	encoded := base64.StdEncoding.AppendEncode(nil, packFast([]byte(written)))
	decoded, err := decode(encoded)
	if err != nil {
		t.Fatal(err)
	}
	revision := &Revision{Release: decoded.Release, applyMethod: decoded.ApplyMethod, original: encoded}
	revision.SetStatus(Superseded, "")

	wanted := strings.Replace(written, `"deployed","description":"Rollback to 1"`, `"superseded"`, 1)
	plain := storedJSON(t, revision)
	var got, want map[string]any
	if err := errors.Join(json.Unmarshal(plain, &got), json.Unmarshal([]byte(wanted), &want)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) || !strings.Contains(string(plain), "12345678901234567890") {
		t.Errorf("got %s", plain)
	}
}

func TestOnlyARollbackNamesTheRevisionItWentBackTo(t *testing.T) {
	for to, want := range map[int]string{0: "", 2: "2"} {
		plain := storedJSON(t, New(&release.Release{Info: &release.Info{Notes: "n"}}, Mark{RollbackTo: to}, nil))
		var got struct{ Info map[string]json.RawMessage }
		err := json.Unmarshal(plain, &got)
		if err != nil || string(got.Info["rollback_revision"]) != want || got.Info["notes"] == nil {
			t.Errorf("got %s, %v", plain, err)
		}
	}
}

func TestTheLargestRevisionThatPassesTheCheckCanBeCreated(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	padding := noise(random, 790_000)
	sized := func(size int) *release.Release {
		files := []*chart.File{{Name: "padding", Data: padding[:size]}}
		return &release.Release{
			Name: Token("name"), Namespace: Token("namespace"), Version: 1234,
			Info: &release.Info{}, Chart: &chart.Chart{Metadata: &chart.Metadata{}, Files: files},
		}
	}
	create := func(size int) error {
		r := sized(size)
		r.Info.FirstDeployed, r.Info.LastDeployed = helmtime.Unix(1_700_000_000, 192_837_465), helmtime.Unix(1_700_000_000, 192_837_465)
		r.SetStatus(PendingUpgrade, base64.StdEncoding.EncodeToString(noise(random, 500)))
		revision := New(r, Mark{}, nil)
		revision.SetServerSide(false)
		_, err := revision.secret()
		return err
	}
	const passes = 770_000
	largest := passes - 1 + sort.Search(len(padding)-passes, func(more int) bool { return CheckSize(sized(passes+more)) != nil })
	if err := create(largest); err != nil {
		t.Errorf("%d bytes pass the check, and then: %v", largest, err)
	}
	if err := create(largest + 100); !errors.Is(err, ErrTooLarge) {
		t.Errorf("%d bytes are refused, although creating them gives %v", largest+100, err)
	}
}
