"""Gateways on loopback, with no Ray."""

import socket
from contextlib import contextmanager
from threading import Thread

import requests
import uvicorn


class Client(requests.Session):
    def __init__(self, url, token=None):
        super().__init__()
        self.url, self.trust_env = url, False
        self.headers.update({"Authorization": f"Bearer {token}"} if token else {})

    def request(self, method, path, **options):
        return super().request(method, self.url + path, timeout=120, **options)

    def ask(self, path, **body):
        response = self.post(path, json=body)
        assert response.status_code == 200, response.text
        return response.json()


@contextmanager
def running(app, port=0):
    server = uvicorn.Server(uvicorn.Config(app, ws="none", log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
