- note: {say: stumble, fail_on: [n1, n6]}
- note: {say: count, value: "{{ survivors }}"}
- note: {say: elect}
  run_once: true
