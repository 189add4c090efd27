"""Speech recognition with Jebena's models.

>>> recognizer = jebena.Recognizer("parakeet.safetensors")
>>> print(recognizer.transcribe("talk.wav").text)

The library's log goes to the logger "jebena".
"""

from ._audio import Audio
from ._library import Error, version
from ._recognizer import Recognizer
from ._results import Passage, Word
from ._stream import Stream

__all__ = ["Audio", "Error", "Passage", "Recognizer", "Stream", "Word"]
__version__ = version()

for _public in (Error, Passage, Recognizer, Stream, Word):
    _public.__module__ = __name__  # Tracebacks and pickles then name no private module.
