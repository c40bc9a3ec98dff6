package compat

import (
	"errors"
	"go/constant"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"
)

// keyPattern matches Helmward's annotations, labels and finalizer, and the annotations of the old helm-operator.
var (
	keyPattern        = regexp.MustCompile(`^(helmward\.io|helm\.fluxcd\.io)/[a-zA-Z0-9][-\w.]*$`)
	apiVersionPattern = regexp.MustCompile(`/v\d+((alpha|beta)\d+)?$`)
)

// Source type-checks the module at root, but for the folder test. It returns the Go names that another module can use,
// and the keys that the code holds as constants, in whichever package.
//
// It reads the files in this process, which is also how `go test` learns that a cached result is out of date.
func Source(root string) (Surface, error) {
	listed, err := packages.Load(&packages.Config{Dir: root, Mode: packages.NeedName | packages.NeedModule}, "./...")
	if err != nil {
		return nil, err
	}
	var product []string
	for _, pkg := range listed {
		if pkg.Module != nil && !strings.HasPrefix(pkg.PkgPath+"/", pkg.Module.Path+"/test/") {
			product = append(product, pkg.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Dir: root, Mode: packages.LoadSyntax | packages.NeedModule}, product...)
	if err != nil {
		return nil, err
	}
	var (
		s        Surface
		failures []error
	)
	for _, pkg := range loaded {
		for _, failure := range pkg.Errors {
			failures = append(failures, failure)
		}
		if len(pkg.Errors) > 0 {
			continue
		}
		s.addKeys(pkg.TypesInfo)
		if pkg.Name != "main" && !isInternal(pkg.Types) {
			goNames{surface: &s, module: pkg.Module.Path}.addPackage(pkg.Types)
		}
	}
	slices.Sort(s)
	return slices.Compact(s), errors.Join(failures...)
}

func (s *Surface) addKeys(info *types.Info) {
	for _, expression := range info.Types {
		if expression.Value == nil || expression.Value.Kind() != constant.String {
			continue
		}
		text := constant.StringVal(expression.Value)
		if keyPattern.MatchString(text) && !apiVersionPattern.MatchString(text) {
			s.Add(Key, text, "")
		}
	}
}

func isInternal(pkg *types.Package) bool {
	return slices.Contains(strings.Split(pkg.Path(), "/"), "internal")
}
