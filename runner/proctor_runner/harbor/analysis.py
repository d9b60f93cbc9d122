"""The analyzer, whose task a review runs."""

from harbor.analyze.analyzer import ANALYZE_RESULT_FILENAME, DEFAULT_RUBRIC_PATH, PROMPTS_DIR, assemble_analyze_task
from harbor.analyze.models import Rubric, build_analyze_response_model, load_rubric
