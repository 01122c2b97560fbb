"""The real encoder behind LangChain's plain interface, in forms that misbehave."""

from langchain_core.embeddings import Embeddings


class Plain(Embeddings):
    """`shift` rotates each vector, which makes another embedder of the same dimension."""

    def __init__(self, inner, shift=0, fails_on=None):
        self.inner, self.shift, self.fails_on = inner, shift, fails_on

    def embed_documents(self, texts):
        if self.fails_on and any(self.fails_on in text for text in texts):
            raise RuntimeError("out of quota")
        vectors = self.inner.embed_documents(texts)
        return [vector[self.shift :] + vector[: self.shift] for vector in vectors]

    def embed_query(self, text):
        return self.embed_documents([text])[0]
