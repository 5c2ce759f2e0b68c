"""An operator on the official Python client: python elector.py KUBECONFIG IDENTITY LOCK KIND."""

import logging
import sys
import threading

from kubernetes import config
from kubernetes.leaderelection import electionconfig, leaderelection
from kubernetes.leaderelection.resourcelock.configmaplock import ConfigMapLock
from kubernetes.leaderelection.resourcelock.leaselock import LeaseLock

if __name__ == "__main__":
    kubeconfig, identity, name, kind = sys.argv[1:]
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s", force=True)
    config.load_kube_config(config_file=kubeconfig)
    lock = {"leases": LeaseLock, "configmaps": ConfigMapLock}[kind](name, "shop", identity)
    settings = electionconfig.Config(lock, 12, 5, 1, threading.Event().wait, onstopped_leading=sys.exit)
    leaderelection.LeaderElection(settings).run()
