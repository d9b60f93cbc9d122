"""YAML in which a key given twice is an error. PyYAML would keep the last without a word."""

from typing import Any, override

import yaml


class UniqueKeyLoader(yaml.SafeLoader):
    # Not at construction: by then a merge may have put a mapping's defaults beside the keys that override them.
    @override
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return node
