- note: {say: included}
- note: {say: included once}
  run_once: true
  register: elected
- note: {say: included after, value: "{{ elected.host }}"}
