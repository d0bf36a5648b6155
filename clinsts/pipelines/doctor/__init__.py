"""The checks of `clinsts doctor`, as plain functions of one machine."""
