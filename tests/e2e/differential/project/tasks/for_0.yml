- note: {say: even}
- note: {say: even once}
  run_once: true
