"""Download MeSH descriptors or PubMed's files from the U.S. National Library of Medicine.

Files that are already whole are kept, and interrupted ones resume.
"""

import argparse
import hashlib
import re
import shutil
import sys
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from gensim_labels import InputError, read_taxonomy

MESH_URL = "https://nlmpubs.nlm.nih.gov/projects/mesh"
PUBMED_URL = "https://ftp.ncbi.nlm.nih.gov/pubmed"
ATTEMPTS = 4
FIRST_PAUSE_SECONDS = 2
TIMEOUT_SECONDS = 60


class DownloadError(Exception):
    pass


class NotFound(DownloadError):
    pass


def download_mesh(year: int, folder: Path, base_url: str, sha256: str | None = None) -> Path:
    """The current year is in MESH_FILES, and each earlier one has a folder, back to 2011."""
    names = [f"desc{year}.gz", f"desc{year}.xml"]
    check = partial(_check_mesh, sha256=sha256)
    for name in names:
        if _is_whole(folder / name, check):
            return folder / name
    places = ["1999-2010"] if 1999 <= year <= 2010 else [str(year), "MESH_FILES"]
    urls = [f"{base_url}/{place}/xmlmesh/{name}" for name in names for place in places]
    for url in urls:
        try:
            return fetch(url, folder, check)
        except NotFound:
            continue
    raise DownloadError(f"No descriptors of {year} at any of: {', '.join(urls)}")


def download_pubmed(
    folder: Path, base_url: str, *, updates: bool = False, numbers: range | None = None
) -> list[Path]:
    paths = []
    for place in ["baseline", "updatefiles"] if updates else ["baseline"]:
        listing = _retried(partial(_text, f"{base_url}/{place}/"))
        files = sorted(set(re.findall(r"((pubmed\d\d)n(\d{4})\.xml\.gz)", listing)))
        for name, release, number in files:
            if numbers is None or int(number) in numbers:
                _refuse_other_release(folder, release)
                paths.append(_pubmed_file(f"{base_url}/{place}/{name}", folder / name))
    if not paths:
        raise DownloadError(f"{base_url}/baseline/ lists none of the files asked for")
    return paths


def fetch(url: str, folder: Path, check: Callable[[Path], None]) -> Path:
    """Download to NAME.part, and give it its real name only once it passes `check`."""
    target = folder / url.rpartition("/")[2]
    part = target.with_name(f"{target.name}.part")

    def attempt() -> None:
        _append_rest(url, part)
        try:
            check(part)
        except DownloadError:
            part.unlink()  # resuming would only keep the damage
            raise

    _retried(attempt)
    part.replace(target)
    print(f"downloaded {target}", file=sys.stderr)
    return target


def _pubmed_file(url: str, target: Path) -> Path:
    kept = target.with_name(f"{target.name}.md5")
    if kept.exists() and _is_whole(target, partial(_check_md5, kept.read_text(errors="replace"))):
        return target
    published = _retried(partial(_text, f"{url}.md5"))
    if not re.search(r"\b[0-9a-fA-F]{32}\b", published):
        raise DownloadError(f"{url}.md5 holds no checksum")
    kept.write_text(published)
    check = partial(_check_md5, published)
    return target if _is_whole(target, check) else fetch(url, target.parent, check)


def _refuse_other_release(folder: Path, release: str) -> None:
    """Each year's baseline replaces the last, whose deleted citations would otherwise live on."""
    for path in folder.glob("pubmed??n*.xml.gz"):
        if not path.name.startswith(release):
            raise DownloadError(f"{path} is from another year's baseline; use a new folder")


def _check_md5(published: str, path: Path) -> None:
    if _digest(path, "md5") not in published.lower():
        raise DownloadError(f"{path.name} does not match its published checksum")


def _check_mesh(path: Path, sha256: str | None) -> None:
    """There is no published checksum, so a file counts as whole once it has been read through."""
    digest = _digest(path, "sha256")
    if sha256 and digest != sha256.lower():
        raise DownloadError(f"{path.name} has the checksum {digest}, not {sha256}")
    kept = path.with_name(f"{path.name.removesuffix('.part')}.sha256")
    if not kept.exists() or kept.read_text() != digest:
        try:
            read_taxonomy(path, format="mesh")
        except InputError as error:
            raise DownloadError(str(error)) from None
        kept.write_text(digest)


def _is_whole(path: Path, check: Callable[[Path], None]) -> bool:
    if not path.exists():
        return False
    try:
        check(path)
    except DownloadError as error:
        print(f"{error}; downloading it again", file=sys.stderr)
        return False
    return True


def _digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        start = partial(hashlib.new, algorithm, usedforsecurity=False)
        return hashlib.file_digest(file, start).hexdigest()


def _append_rest(url: str, part: Path) -> None:
    have = part.stat().st_size if part.exists() else 0
    request = Request(url, headers={"Range": f"bytes={have}-"} if have else {})
    try:
        response = urlopen(request, timeout=TIMEOUT_SECONDS)
    except HTTPError as error:
        if error.code == 416:  # nothing is left to send
            return
        raise
    with response, part.open("ab" if response.status == 206 else "wb") as file:
        shutil.copyfileobj(response, file)
        if response.length:  # reading in blocks does not notice a dropped connection
            raise IncompleteRead(b"", response.length)


def _text(url: str) -> str:
    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        return response.read().decode("ascii", "ignore")


def _retried(action: Callable):
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return action()
        except HTTPError as error:
            cause = f"{error.url}: {error}"
            if error.code < 500 and error.code != 429:
                raise (NotFound if error.code == 404 else DownloadError)(cause) from None
        except (OSError, HTTPException, DownloadError) as error:
            cause = str(error)
        if attempt < ATTEMPTS:
            print(f"{cause}; trying again", file=sys.stderr)
            time.sleep(FIRST_PAUSE_SECONDS * 2 ** (attempt - 1))
    raise DownloadError(f"{cause} (after {ATTEMPTS} attempts; run again to resume)")


def _numbers(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="what", required=True)
    mesh = commands.add_parser("mesh", help="one year's descriptors, as XML")
    mesh.add_argument("year", type=int)
    mesh.add_argument("--sha256", help="the checksum to insist on")
    pubmed = commands.add_parser("pubmed", help="the current baseline: tens of gigabytes")
    pubmed.add_argument("--files", type=_numbers, metavar="FIRST-LAST", help="by their numbers")
    pubmed.add_argument("--updates", action="store_true", help="also the daily update files")
    for command, url in ((mesh, MESH_URL), (pubmed, PUBMED_URL)):
        command.add_argument("folder", type=Path)
        command.add_argument("--base-url", default=url, help=f"a mirror of {url}")
    args = parser.parse_args(argv)
    args.folder.mkdir(parents=True, exist_ok=True)
    url = args.base_url.rstrip("/")
    try:
        if args.what == "mesh":
            paths = [download_mesh(args.year, args.folder, url, args.sha256)]
        else:
            paths = download_pubmed(args.folder, url, updates=args.updates, numbers=args.files)
    except DownloadError as error:
        sys.exit(f"error: {error}")
    print(*paths, sep="\n")


if __name__ == "__main__":
    main()
