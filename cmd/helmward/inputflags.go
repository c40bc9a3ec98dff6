package main

import (
	"errors"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/helmward/helmward/internal/inputs"
	"github.com/helmward/helmward/internal/render"
	"github.com/helmward/helmward/internal/source"
)

// addInputFlags adds those of every command that fetches and renders.
func addInputFlags(flags *pflag.FlagSet, sources *source.Options, gathering *inputs.Options, caps *render.Options) {
	durationFlag(flags, &caps.Timeout, "render-timeout", "10s", "most CPU time that a chart may take to render")
	sizeFlag(flags, &caps.Memory, "render-memory", "512Mi", "most memory that a chart may take to render")
	countFlag(flags, &caps.Workers, "render-workers", "3",
		"most charts that render at a time, each in a process of its own; the last is kept for a namespace that has none")
	addFlag(flags, &checked[[]netip.Prefix]{target: &sources.DenyCIDRs, kind: "cidrs", parse: func(text string) ([]netip.Prefix, error) {
		ranges := sources.DenyCIDRs
		for one := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			parsed, err := netip.ParsePrefix(one)
			if err != nil {
				return nil, errors.New("must be ranges such as 10.0.0.0/8,fd00::/8")
			}
			ranges = append(ranges, parsed)
		}
		return ranges, nil
	}}, "deny-cidrs", "", "address ranges that are never a source, besides link-local ones")
	flags.StringVar(&sources.CacheDir, "cache-dir", "", "folder that keeps indexes and charts across restarts; without it, a temporary one")
	sizeFlag(flags, &sources.DiskBudget, "cache-disk-size", "1Gi", "most that the cache folder holds")
	sizeFlag(flags, &sources.MemoryBudget, "cache-memory-size", "128Mi", "most memory that parsed indexes and loaded charts hold")
	durationFlag(flags, &sources.Timeout, "fetch-timeout", "1m", "deadline of one fetch from a source")
	sizeFlag(flags, &sources.MaxIndexSize, "max-index-size", "200Mi", "largest repository index")
	sizeFlag(flags, &sources.MaxArchiveSize, "max-archive-size", "50Mi", "largest chart archive")
	sizeFlag(flags, &sources.MaxUnpackedSize, "max-unpacked-size", "100Mi", "largest unpacked chart, nested archives included")
	sizeFlag(flags, &sources.MaxCheckoutSize, "max-checkout-size", "1Gi", "largest Git checkout")
	durationFlag(flags, &sources.GitTimeout, "git-timeout", "2m", "deadline of one fetch from Git")
	sizeFlag(flags, &gathering.MaxValuesSize, "max-values-size", "4Mi", "largest values file, with its aliases written out")
	flags.StringVar(&gathering.GitDefaultRef, "git-default-ref", "", "Git ref of a release that names none; without it, the remote's HEAD")
	addFlag(flags, &checked[bool]{target: &gathering.SkipDepUpdate, kind: "bool", parse: func(text string) (bool, error) {
		update, err := strconv.ParseBool(text)
		return !update, err
	}}, "update-chart-deps", "true", "fetch the dependencies of charts from Git")
	flags.Lookup("update-chart-deps").NoOptDefVal = "true"
	flags.BoolVar(&gathering.AllowOwnIdentity, "allow-own-identity", false,
		"let a ChartSource whose identity names no service account log in to its cloud as this process")
	flags.StringVar(&sources.SigstoreMirror, "sigstore-mirror", "",
		"TUF repository with the trusted root that identities are checked against; without it, that of the public Sigstore")
	addFlag(flags, &checked[[]byte]{target: &sources.SigstoreRoot, kind: "file", parse: func(path string) ([]byte, error) {
		if path == "" {
			return nil, nil
		}
		return os.ReadFile(path) //nolint:gosec // Whoever runs the process names it.
	}}, "sigstore-tuf-root", "", "root.json of that repository, if it is not a copy of the public one")
	countFlag(flags, &gathering.MaxValuesReferences, "max-values-references", "100", "most references to values in one release")
}
