from cutis.records.models.accounts import Account, Attempt, Event, Link, Token
from cutis.records.models.clinic import HandView, Painting, Rating, StoredModel, Study, Subject, Training, Visit
from cutis.records.models.skin import Delivery, Finding, Mole, Note, Person, Photo, Round, Sighting
from cutis.records.models.system import Camera, CopiedFile, Copy, Home, Leftover, Setting, Unsent

__all__ = [
    "Account",
    "Attempt",
    "Camera",
    "CopiedFile",
    "Copy",
    "Delivery",
    "Event",
    "Finding",
    "HandView",
    "Home",
    "Leftover",
    "Link",
    "Mole",
    "Note",
    "Painting",
    "Person",
    "Photo",
    "Rating",
    "Round",
    "Setting",
    "Sighting",
    "StoredModel",
    "Study",
    "Subject",
    "Token",
    "Training",
    "Unsent",
    "Visit",
]
