from pydantic import BaseModel, ConfigDict


class SettingsSection(BaseModel):
    """A group of settings. A field's docstring becomes its description in the JSON Schema and the docs."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False, defer_build=True
    )
