"""Why a bucket got its verdict. It runs the engine's own tests once more, so measuring pays nothing for it."""
