#!/bin/sh
# Builds a static archive for each platform into dist/. Run it with `make dist`.
set -eu

version=$1
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64}

rm -rf dist
mkdir dist
for platform in $platforms; do
	os=${platform%/*} arch=${platform#*/}
	name=olmgraph_${version}_${os}_$arch
	echo "dist/$name"
	mkdir "dist/$name"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=$version" -o "dist/$name/" ./cmd/olmgraph
	cp -R LICENSE README.md docs "dist/$name"
	if [ "$os" = windows ]; then
		(cd dist && zip -qr "$name.zip" "$name")
	else
		tar -C dist -czf "dist/$name.tar.gz" "$name"
	fi
	rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then
	sha256sum olmgraph_* >checksums.txt
else
	shasum -a 256 olmgraph_* >checksums.txt
fi
