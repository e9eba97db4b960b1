# args: --tags wanted --skip-tags never_mind --check -e word=given
- hosts: all
  gather_facts: false
  tasks:
    - note: {say: wanted, value: "{{ word }}"}
      tags: [wanted]
    - note: {say: skipped}
      tags: [wanted, never_mind]
    - note: {say: untagged}
      run_once: true
