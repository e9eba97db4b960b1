"""Seeded calls of `apt` and `dnf`, on packages in every state that could mislead an answer."""

import hashlib
import subprocess

from harness.systemd import write_files

DEBS = {
    "plain": "",
    "held": "",
    "auto": "",
    "half": "",
    "old": "",
    "removed": "",
    "giver": "Provides: virtual\n",
    "spare": "",
}
DEB_NAMES = [*DEBS, "virtual", "unknown", "pla*", "old=1", "old=2", "old=*", "old>=1", "plain:all"]
APT_OPTIONS = {
    "purge": True,
    "only_upgrade": True,
    "autoremove": True,
    "install_recommends": False,
    "cache_valid_time": 86400,
    "update_cache": True,
    "default_release": "nowhere",
    "policy_rc_d": 101,
    "force": True,
    "state": "latest",
    "nonsense": 1,
}
SET_UP_APT = """
set -e; cd /srv/site; mkdir -p /etc/apt/{sources.list,preferences}.d
echo 'deb [trusted=yes] copy:/srv/site ./' >/etc/apt/sources.list && apt-get update
dpkg -i plain_1.deb held_1.deb auto_1.deb old_1.deb removed_1.deb giver_1.deb
dpkg --unpack half_1.deb; dpkg -r removed; apt-mark hold held; apt-mark auto auto
tar cf /srv/apt.tar /etc/apt /var/lib/apt /var/lib/dpkg/status /var/lib/dpkg/info/removed.*
"""
RESET_APT = "rm -f /var/lib/dpkg/updates/* /etc/apt/*.d/bad*; tar xf /srv/apt.tar -C /"
APT_FAULTS = [
    "echo nonsense >/etc/apt/sources.list.d/bad.list",
    "echo 'Pin: release a=x' >/etc/apt/preferences.d/bad",
    "echo 'Dir::State::status /dev/null;' >/etc/apt/apt.conf.d/bad",
    "for list in /var/lib/apt/lists/*Packages*; do echo x | dd of=$list conv=notrunc; done",
    "printf 'Version: 1\\n\\n' >>/var/lib/dpkg/status",
    "rm -r /var/lib/apt/lists",
    "rm -r /etc/apt/preferences.d",
]
RPMS = ("plain", "old", "old-with-hyphens", "giver", "kept-out", "spare")
RPM_NAMES = [*RPMS, "virtual", "unknown", "pla*", "plain.noarch", "old-1", "old-2", "plain-a"]
DNF_OPTIONS = {
    "allow_downgrade": True,
    "update_only": True,
    "exclude": "plain",
    "disablerepo": ["a,b"],
    "disable_gpg_check": True,
    "autoremove": True,
    "state": "latest",
}
SET_UP_DNF = """
set -e; cd /srv/site/rpms/noarch
printf '[site]\\nname=site\\nbaseurl=file:///srv/site/rpms\\n' >/etc/yum.repos.d/site.repo
printf '[main]\\nbest=True\\nexclude=kept*\\n' >/etc/dnf/dnf.conf
rpm -i plain-a* old-1* old-with-hyphens-1* giver-1* kept-out-1*
dnf --releasever 1 makecache; tar cf /srv/rpm.tar $(rpm -E %_dbpath)
"""
RESET_DNF = "tar xf /srv/rpm.tar -C /"
DNF_FAULTS = [
    "printf '[bad]\\nbaseurl=file:///none\\nskip_if_unavailable=0\\n' >/etc/yum.repos.d/bad.repo",
    "rm /etc/yum.repos.d/bad.repo; echo excludepkgs=plain >>/etc/dnf/dnf.conf",
]
SHORT_LIVED = """
printf '[main]\\nmetadata_expire=8\\nskip_if_unavailable=0\\n' >/etc/dnf/dnf.conf
dnf --releasever 1 makecache --refresh"""
SETTLE = "; sleep 1.1"  # files that have only just changed are not relied on


def make_debs(work, top):
    index = ""
    for name, version in [*((name, 1) for name in DEBS), ("old", 2)]:
        control = f"Package: {name}\nVersion: {version}\nArchitecture: all\n{DEBS[name]}"
        control += "Maintainer: site\nDescription: site\n"
        tree, deb = work / f"{name}{version}", top / f"{name}_{version}.deb"
        files = {"DEBIAN/control": control, "DEBIAN/conffiles": f"/etc/{name}\n", f"etc/{name}": ""}
        write_files(tree, files)
        (tree / "DEBIAN").chmod(0o755)
        subprocess.run(["dpkg-deb", "--build", tree, deb], check=True, capture_output=True)
        digest = hashlib.sha256(deb.read_bytes()).hexdigest()
        index += f"{control}Filename: {deb.name}\nSize: {deb.stat().st_size}\nSHA256: {digest}\n\n"
    for number in range(3000):  # a list that is worth checking by its digest
        filler = hashlib.sha256(b"%d" % number).hexdigest()
        index += f"Package: x{filler}\nVersion: 1\nArchitecture: all\nDescription: site\n\n"
    digest = hashlib.sha256(index.encode()).hexdigest()
    release = f"Date: Thu, 01 Jan 2015 00:00:00 UTC\nSHA256:\n {digest} {len(index)} Packages\n"
    write_files(top, {"Packages": index, "Release": release})


def make_rpms(work, top):
    for version, names in ((1, RPMS), (2, [name for name in RPMS if name.startswith("old")])):
        spec = f"Name: site\nVersion: {version}\nRelease: 1\nSummary: site\nLicense: MIT\n"
        spec += "BuildArch: noarch\n%description\n"
        for name in names:
            more = {"giver": "Provides: virtual\n", "plain": "Version: a\n"}.get(name, "")
            spec += f"%package -n {name}\nSummary: site\n{more}"
            spec += f"%description -n {name}\n%files -n {name}\n"
        write_files(work, {"site.spec": spec})
        places = ["--define", f"_topdir {work}", "--define", f"_rpmdir {top}"]
        subprocess.run(["rpmbuild", "--quiet", "-bb", *places, work / "site.spec"], check=True)
    subprocess.run(["createrepo_c", "--quiet", top], check=True)


def make_packages(top):
    """Files for the node."""
    site = top / "files/srv/site"
    site.mkdir(parents=True)
    (top / "files/etc/yum.repos.d").mkdir(parents=True)
    make_debs(top / "work", site)
    make_rpms(top / "work", site / "rpms")
    return top / "files"


def shell(command):
    return {"shell": {"cmd": command, "executable": "/bin/bash"}, "ignore_errors": False}


def calls(module, names, options, reset, chance, count):
    """Each name in both states as a check, which changes nothing; then random ones for real."""
    pairs = [{"name": name, "state": state} for name in names for state in ("present", "absent")]
    yield {module: "{{ common | combine(item) }}", "loop": pairs, "check_mode": True}
    for _ in range(count):
        given = {**chance.choice(pairs), **dict(chance.sample(list(options.items()), 1))}
        given["name"] = [given["name"], *chance.sample(["plain", "unknown"], chance.randrange(2))]
        yield {module: "{{ common | combine(item) }}", "loop": [given, given]}
        yield shell(reset)


def apt_tasks(chance, count):
    calm = {"apt": {"name": "plain"}}
    yield shell(SET_UP_APT + "true" + SETTLE)
    yield {"package": {"name": ["plain", "held", "auto"], "use": "apt"}, "loop": [1, 2]}
    yield {"apt": {"update_cache": True, "cache_valid_time": 86400}}
    yield {"apt": {"name": "removed", "state": "absent", "purge": True}, "check_mode": True}
    yield from calls("apt", DEB_NAMES, APT_OPTIONS, RESET_APT, chance, count)
    for fault in chance.sample(APT_FAULTS, min(count, len(APT_FAULTS))):
        yield from (shell(RESET_APT + SETTLE), calm, shell(fault), calm)
    yield shell(RESET_APT)


def dnf_tasks(chance, count):
    calm = {"dnf": "{{ common | combine({'name': 'plain'}) }}", "loop": [1, 2]}
    yield from (shell(SET_UP_DNF + "true" + SETTLE), calm)
    yield from calls("dnf", RPM_NAMES, DNF_OPTIONS, RESET_DNF, chance, count)
    for fault in DNF_FAULTS[:count]:
        yield from (shell(fault + SETTLE), calm)
    if count > len(DNF_FAULTS):  # the repository goes away, which shows once its metadata expires
        yield from (shell(SHORT_LIVED + SETTLE), calm, shell("rm -r /srv/site/rpms; sleep 7"), calm)
