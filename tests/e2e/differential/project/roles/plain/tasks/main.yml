- note: {say: plain role, changed: "{{ number is odd }}"}
  notify: restart
