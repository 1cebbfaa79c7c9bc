from hypothesis import given
from hypothesis import strategies as st

from cutis.photo.location import without_location

PIECES = [b"Exif\0\0II*\0\x08\0\0\0", b"\1\0\x25\x88\4\0\1\0\0\0", b"<rdf:RDF", b"</rdf:RDF>", b'a:City="x"', b"moov"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=12), max_size=20))
def test_damaged_metadata_never_moves_a_byte(pieces):
    content = b"\xff\xd8" + b"".join(pieces)
    assert len(without_location(content)) == len(content)


def test_a_motion_photos_coordinates():
    assert without_location(b"\xff\xd8..moov..+48.8577+002.2950/") == b"\xff\xd8..moov..+00.0000+000.0000/"
