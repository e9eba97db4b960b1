- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {text: "{{ number }}", list: "{{ [number] }}", truth: "yes"}
    - set_fact: {list: "{{ list + [item] }}"}
      loop: [a, b]
    - set_fact: {kept: 1, cacheable: true}
      register: result
    - set_fact: {"not a name": 1}
      ignore_errors: true
      register: bad
    - note: {say: read, value: "{{ [text, list, truth, ansible_facts.kept, result, bad.failed] }}"}
