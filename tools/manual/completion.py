"""Completion for bash."""

from collections.abc import Iterator

from tools.manual.usage import Command

FUNCTION = """\
# Generated from `{name} --help`.
_{name}() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}}
  local -A commands=({commands})
  local -A options=({options})
  local -A values=({values})
  local command={name} word value
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD - 1}}"; do
    [[ " ${{commands[$command]}} " == *" $word "* ]] && command+=" $word"
  done
  value=${{values[$command $previous]:-${{values[{name} $previous]-}}}}
  if [[ -z $value && $current == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${{options[$command]}}" -- "$current")
    return
  fi
  case ${{value:-${{values[$command]-}}}} in
    file)
      compopt -o filenames 2>/dev/null
      mapfile -t COMPREPLY < <(compgen -f -- "$current") ;;
    interface) mapfile -t COMPREPLY < <(cd /sys/class/net && compgen -d -- "$current") ;;
    other) COMPREPLY=() ;;
    *) mapfile -t COMPREPLY < <(compgen -W "${{commands[$command]}}" -- "$current") ;;
  esac
}}
complete -F _{name} {name}"""


def kind_of_value(name: str, placeholder: str) -> str:
    if name in ("-i", "--interface"):
        return "interface"
    return "file" if {"FILE", "DIR", "PATH", "SOCKET"} & set(placeholder.split("|")) else "other"


def values_of(command: Command) -> Iterator[tuple[str, str]]:
    """What follows the command itself, and each of its options."""
    path = " ".join(command.words)
    for positional in command.positionals()[-1:]:
        yield path, kind_of_value("", positional.value)
    for name, option in command.options().items():
        if option.value:
            yield f"{path} {name}", kind_of_value(name, option.value)


def array(items: dict[str, str]) -> str:
    return "".join(f"\n    ['{key}']='{value}'" for key, value in items.items())


def bash_completion(program: Command) -> str:
    """The program's own options may also follow a command."""
    every = {" ".join(command.words): command for command in program.walk()}
    return FUNCTION.format(
        name=program.words[0],
        commands=array({path: " ".join(each.commands) for path, each in every.items()}),
        options=array({path: " ".join(each.options() | program.options())
                       for path, each in every.items()}),
        values=array(dict(pair for each in every.values() for pair in values_of(each))))
