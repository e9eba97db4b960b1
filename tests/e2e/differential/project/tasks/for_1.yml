- note: {say: odd}
- note: {say: odd once}
  run_once: true
