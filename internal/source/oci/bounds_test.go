package oci_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmward/helmward/internal/source"
	"github.com/helmward/helmward/test/sourcetest"
)

func TestTooManyVersionsRefuseARangeButNoExactVersion(t *testing.T) {
	registry, options := sourcetest.ServeOCI(t, nil, "1.0.0"), sourcetest.Roomy(t)
	options.MaxIndexSize = 200 << 20
	var tags strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&tags, `"0.0.%d",`, i)
	}
	registry.Intercept(sourcetest.Only("/tags/list", sourcetest.Saying(`{"tags":[`+tags.String()+`"1.0.0"]}`)))
	sources := sourcetest.Start(t, options)
	sources.Fails(sourcetest.AskOCI(registry, "1.x"), sourcetest.Cached,
		sourcetest.Refusal(source.BadChart, source.PartVersion, "more than 100000 tags"))
	sources.Resolves(sourcetest.AskOCI(registry, "1.0.0"), sourcetest.Cached, "1.0.0")
}
