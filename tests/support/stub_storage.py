"""A scheme that Beam's file layer has and TensorFlow's lacks. stub:///a/b is the local file /a/b."""

from apache_beam.io.localfilesystem import LocalFileSystem

SCHEME = "stub://"


class StubFileSystem(LocalFileSystem):
    @classmethod
    def scheme(cls):
        return "stub"

    def create(self, path, *more, **keywords):
        return super().create(path.removeprefix(SCHEME), *more, **keywords)

    def open(self, path, *more, **keywords):
        return super().open(path.removeprefix(SCHEME), *more, **keywords)

    def exists(self, path):
        return super().exists(path.removeprefix(SCHEME))

    def delete(self, paths):
        super().delete([path.removeprefix(SCHEME) for path in paths])
