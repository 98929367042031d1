"""The zip of XML parts that every modern Office file is."""

import io
import posixpath
import zipfile
from urllib.parse import unquote

from lxml import etree

from index.reading.limits import MAX_UNPACKED_BYTES, check_limit

Element = etree._Element

_MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf", ".mp4", ".mov", ".wav", ".mp3")


class Package:
    def __init__(self, data: bytes) -> None:
        self.data = data
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        self._names = {name.lower(): name for name in self.archive.namelist()}
        self._unpacked = 0
        sizes = (part.file_size for part in self.archive.infolist() if not part.filename.lower().endswith(_MEDIA))
        check_limit(sum(sizes), MAX_UNPACKED_BYTES, "bytes when unpacked")

    def read(self, name: str) -> bytes:
        part = self.archive.getinfo(self._names.get(name.lower(), name))
        self._unpacked += part.file_size
        check_limit(self._unpacked, 2 * MAX_UNPACKED_BYTES, "bytes when unpacked")
        with self.archive.open(part) as stream:
            return stream.read(part.file_size + 1)

    def xml(self, name: str) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
        return etree.fromstring(self.read(name), parser)

    def links(self, name: str) -> dict[str, tuple[str, str]]:
        """The parts that a part refers to, by id: their kind and name. The package's own name is ""."""
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", file + ".rels")
        if listing.lower() not in self._names:
            return {}
        return {
            link.get("Id", ""): (
                link.get("Type", "").rpartition("/")[2],
                posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")))).lstrip("/"),
            )
            for link in self.xml(listing)
            if link.get("TargetMode") != "External"
        }

    def linked(self, name: str) -> dict[str, str]:
        """The names of the parts that a part refers to, by kind."""
        return dict(self.links(name).values())


def local_name(element: Element) -> str:
    """Without the namespace, which differs between the format's strict and transitional editions."""
    return str(element.tag).rpartition("}")[2]


def unread_objects(kinds: set[str], where: str) -> list[str]:
    """A warning for each kind of linked part whose words are not read."""
    names = {"chart": "A chart", "oleObject": "An embedded file", "package": "An embedded file"}
    names |= {"aFChunk": "An inserted file"}
    return sorted({f"{names[kind]} {where} was not read." for kind in kinds & names.keys()})


def diagram_texts(package: Package, name: str) -> list[str]:
    """The words of a SmartArt diagram."""
    return ["".join(text.text or "" for text in p.iter("{*}t")) for p in package.xml(name).iter("{*}p")]
