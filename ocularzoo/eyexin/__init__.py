"""EyExIn, a retinal vision-language model. Importing it registers its parts in mmpretrain."""

from ocularzoo.installation import require_extra, require_openmmlab

require_openmmlab()
require_extra("eyexin", "transformers", "peft", "accelerate", "nltk", "rouge-score", "bert-score")

from ocularzoo.eyexin.data.class_folders import ClassFolderQuestions
from ocularzoo.eyexin.data.files import QuestionFile
from ocularzoo.eyexin.data.labelled import GeneratedQuestions, ODIRQuestions
from ocularzoo.eyexin.data.reports import ReportQuestions
from ocularzoo.eyexin.experts import Expert, RetClipExpert, TimmExpert, ZooExpert
from ocularzoo.eyexin.hosts import Host, Qwen25VLHost, SmolVLMHost
from ocularzoo.eyexin.model import EyExIn
from ocularzoo.eyexin.tiny_host import TinyQwenHost

__all__ = [
    "ClassFolderQuestions",
    "Expert",
    "EyExIn",
    "GeneratedQuestions",
    "Host",
    "ODIRQuestions",
    "QuestionFile",
    "Qwen25VLHost",
    "ReportQuestions",
    "RetClipExpert",
    "SmolVLMHost",
    "TimmExpert",
    "TinyQwenHost",
    "ZooExpert",
]
