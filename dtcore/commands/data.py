"""List the real data, where it comes from and on what terms; or download it.

Files are kept in DTCORE_DATA, or else in your cache folder, and checked by SHA-256.
"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["list", "fetch"], default="list")
    parser.add_argument(
        "name", nargs="?", default="", help="a collection, such as video, or one file"
    )


def run(args: Namespace) -> None:
    from dtcore.data.datasets.registry import (
        COLLECTIONS,
        cache_folder,
        entries,
        fetch_all,
        is_cached,
    )

    chosen = entries(args.name)
    if not chosen:
        raise ValueError(f"no data is called {args.name!r}; there are {', '.join(COLLECTIONS)}")
    if args.action == "fetch":
        fetch_all(args.name)
    print(f"Cache: {cache_folder()}")
    for name, collection in COLLECTIONS.items():
        files = [entry for entry in chosen if entry.file.startswith(name)]
        if files:
            megabytes = sum(entry.bytes for entry in files) / 1e6
            print(
                f"\n{name}: {collection.content}\n"
                f"  cached  {sum(map(is_cached, files))} of {len(files)} files "
                f"({megabytes:.1f} MB in all)\n"
                f"  from    {collection.credit}\n"
                f"  terms   {collection.terms}"
            )
    if args.name and args.action == "list":
        print("", *(f"{entry.file}  {entry.url}" for entry in chosen), sep="\n")
