// Templates for the comparison with Helm. `§` stands for the backquote of a raw string.

export const DATA = {
  s: "Hello World",
  u: "héllo wörld 世界",
  empty: "",
  n: 3,
  f: 1.5,
  big: 1234567,
  tiny: 0.00001,
  yes: true,
  nothing: null,
  l: ["b", "a", 1, null],
  m: { b: 2, a: { c: "x", d: [] }, "k-1": "<&>" },
  rows: [{ name: "a" }, { name: "b", on: true }],
  prose:
    "The quick brown fox jumps over the lazy dog, and then runs far away into the woods where nobody finds it.",
};

const lines = ({ raw }) => raw[0].trim().replaceAll("§", "`").split(/\n+/);

/** Each line holds expressions, with ` ; ` between them. `$t` is a time and `$v` a version. */
function expressions(text) {
  const time = '{{$t := toDate "2006-01-02 15:04:05" "2021-03-04 15:06:07.25"}}';
  const version = '{{$v := semver "v1.2.3-rc.1+b5"}}';
  return lines(text)
    .flatMap((line) => line.split(" ; "))
    .map((code) => `${code.includes("$t") ? time : ""}${code.includes("$v") ? version : ""}{{ ${code} }}`);
}

const LANGUAGE = lines`
a {{- " b " -}} c {{/* note */}} {{- /* note */ -}} d {{-3}} }} {
{{if .yes}}a{{end}}{{if .empty}}b{{else if .n}}c{{else}}d{{end}}{{if .m.a.d}}e{{else}}f{{end}}
{{with .m.a}}{{.c}}{{$.n}}{{end}}{{with .x}}a{{else with .s}}{{.}}{{else}}b{{end}}
{{with $x := .empty}}a{{else}}[{{$x}}]{{end}}{{if $x := .n}}{{$x}}{{end}}
{{range .l}}{{.}},{{end}}{{range $i, $e := .l}}{{$i}}={{$e}},{{end}}
{{range $k, $e := .m}}{{$k}}={{$e}},{{end}}{{range $e := .m}}{{$e}}{{end}}
{{range $k, $e := dict "b" 1 "10" 2 "9" 3 "B" 4 "😀" 5 "ｚ" 6}}{{$k}}{{end}}
{{range 3}}{{.}}{{end}}{{range $i := add 1 1}}{{typeOf $i}}{{end}}{{range -1}}a{{else}}none{{end}}
{{range .x}}a{{else}}b{{end}}{{range .nothing}}a{{end}}{{range dict}}a{{else}}c{{end}}
{{range 9}}{{if eq . 1}}{{continue}}{{end}}{{with eq . 4}}{{break}}{{end}}{{.}}{{end}}
{{range 2}}{{range 3}}{{.}}{{break}}{{end}};{{end}}
{{range 2}}{{range 0}}{{else}}{{break}}{{end}}a{{range 0}}{{else}}{{continue}}{{end}}b{{end}}
{{$x := 1}}{{if true}}{{$x := 2}}{{$x = 3}}{{end}}{{$x}}{{range 3}}{{$x = add $x .}}{{end}}{{$x}}
{{$i := 0}}{{$e := 0}}{{range $i, $e = .rows}}{{end}}{{$i}}{{$e.name}}
{{$x := 1}}{{$x := add $x 1}}{{$x}}{{print ($y := 5) $y}}{{$é := 1}}{{$é}}
{{if true}}{{$x := 1}}a{{else}}{{$x}}{{end}}{{if false}}{{$y = 1}}{{upper 1 2}}{{template "absent"}}{{end}}
{{define "a"}}[{{.}}{{$}}]{{end}}{{template "a" .n}}{{template "a"}}{{block "b" .m.a}}{{.c}}{{end}}
{{define "c"}}{{if .}}{{first .}}{{template "c" rest .}}{{end}}{{end}}{{template "c" until 4}}
{{define "d"}} {{end}}{{define "d"}}x{{end}}{{define "d"}}{{end}}{{template "d"}}
{{$a := dict "k" 1}}{{$b := $a}}{{$_ := set $b "k" 2}}{{$c := deepCopy $a}}{{$_ := unset $a "k"}}{{$b}}{{$c}}
`;

const VALUES_AND_BUILTINS = expressions`
. ; .x ; .nothing ; .big ; .tiny ; (.m).a.c ; (index .rows 1).name ; (.nothing).x ; .s | upper | lower
list 999999.0 1000000.0 1e21 0.0001 -0.0 1.10 .5 1. 1e3 0x1p-2 1_0.5
list 0x1F 0o17 017 0b11 1_000 +4 -9223372036854775808 'a' '\n' '\x41' '\u00e9' '世' 2i 1.5-2i
"a\tb\u00e9\xc3\xa9\101\U0001F600\"" ; §a\n"b"§ ; "}}"
and 1 0 (fail "x") ; and 1 "a" ; or 0 "" .s (fail "x") ; or .x .empty ; 0 | or "" ; 2 | and 1 ; not .l ; not .x
eq .s "a" "Hello World" ; eq .n 3.0 ; eq 2 (add 1 1) ; eq .x nil ; eq .x "a" ; eq .l nil ; ne 1 2 ; eq true .yes
lt "a" "b" ; lt .f .n ; le 2 2 ; gt 2 2 ; ge "b" "a" ; gt (len .l) 3 ; lt "ｚ" "😀"
len .u ; len .m ; index .m "a" "c" ; index .m "x" ; index .l 3 ; index .u 1 ; index .l (add 0 1) ; index .n
print 1 2 "a" 3 nil .l ; println 1 "a" ; print ; html "<a href=\"x\">'&" .x ; js "<a b='c'>\\\n\"é\u2028" ; urlquery "a b&c/é~" 1
printf "%d|%5d|%-5d|%05d|%+d|% d|%.3d" 1 2 3 -4 5 6 7 ; printf "%b %o %#o %O %x %#X %#b" 5 8 8 8 -255 255 2
printf "%c %q %+q %U %#U" 233 233 233 233 233 ; printf "%t %v %5t" true false true
printf "%f %.2f %.0f %.0f %8.3f %08.2f %+.1f" 1.5 2.675 0.5 2.5 -1.0 -1.5 0.25
printf "%e %.2E %g %.3g %G %#g %x %b" .big .big .big .big .tiny 1.0 1.5 1.0 ; printf "%f %v %5.1f" (float64 "inf") (float64 "nan") 1i
printf "%s|%8s|%-8s|%.2s|%05s" "é" "é" "é" "éab" "a" ; printf "%q %+q %#q %x % X %#x" .u .u .s "é" "ab" "ab"
printf "%v %+v %#v" .m .m .m ; printf "%s %d %5v %q" .l .l .l .m ; printf "%T %T %T %T %T" 1 .n .l .x (until 1)
printf "%d %s %s %t %z" "a" .n 1 nil 1 ; printf "%d %d" 1 ; printf "%d" 1 "a" nil ; printf "100%% %"
printf "%[2]d %[1]d %d" 1 2 ; printf "%[3]d %[x]d" 1 ; printf "%*d|%-*d|%.*f" 3 1 3 2 1 .f ; printf "%*d %.*d" "a" 1 "b" 2
`;

const TEXT = expressions`
hello ; upper .u ; upper "ß" ; lower "ÉΣ İ" ; title "hello wORLD a-b c_d é.é" ; untitle "Hello WORLD" ; swapcase "Hello É 1"
trim " \t a b\n\u0085" ; trimAll "$é" "$éa$b$" ; trimall "ab" "abba" ; trimPrefix "He" .s ; trimSuffix "ld" .s ; trimSuffix "" .s
contains "lo W" .s ; hasPrefix "x" .s ; hasSuffix "ld" .s ; repeat 3 "ab" ; repeat 2.0 "a" ; nospace " a b\tc" ; nospace .u
replace "l" "$&" .s ; replace "" "-" "é世" ; indent 2 "a\n\nb" ; nindent 1 "a" ; initials "first  try é"
substr 1 4 .s ; substr -1 3 .s ; substr 6 -1 .s ; substr 6 99 .s ; trunc 5 .s ; trunc -5 .s ; trunc -99 .s ; trunc 3 .u ; trunc 2 .u | quote
abbrev 8 .s ; abbrev 3 .s ; abbrevboth 5 10 "1234 5678 9123" ; abbrevboth 20 12 .prose ; abbrevboth 200 12 .prose
wrap 20 .prose ; wrap 3 .s ; wrapWith 3 "|" .s ; plural "one" "many" 1 ; plural "one" "many" (len .l)
quote .s .big nil .l "a\"\n\x00" ; squote "a" 1 nil ; cat "a" nil 1 .m ; toString .big ; toString nil ; toStrings .l | toJson
join "," .l ; join "," "a" ; join "," nil ; sortAlpha (list "b" 10 9 "B") ; sortAlpha 1
splitList "," "a,,b" | toJson ; splitList "" "é世" ; splitList "," "" | len ; split "/" "a/b" ; (split "/" "a")._3 ; splitn "/" 2 "a/b/c"
camelcase "http_server" ; camelcase "_a__b-c d_" ; camelcase "HTTPServer x" ; camelcase "_"
snakecase "HTTPServer" ; snakecase "http2xx Bld4Floor3rd" ; snakecase "a.B-c HTTP20xOK" ; kebabcase "FirstName_x2"
regexMatch "^[a-z]+$" "abc" ; regexMatch "(" "a" ; mustRegexMatch "(?i)hello" .s ; regexFind "o.W" .s ; mustRegexFind "x" .s
regexFindAll "[lo]" .s 3 ; regexFindAll "x" .s -1 | toJson ; mustRegexFindAll "a*" "baac" -1 | toJson ; regexQuoteMeta "1.2+[a]-b"
regexReplaceAll "(l+)(o)" .s "$2$1x$$" ; mustRegexReplaceAll "(?P<w>\\pL+)" .u (print "<$" "{w}>") ; regexReplaceAll "x*" "a😀" "-"
regexReplaceAllLiteral "(l)" .s "$1" ; mustRegexReplaceAllLiteral "^|\\b" .s "|"
regexSplit "z+" "pizza" -1 ; regexSplit "" "abc" 2 ; mustRegexSplit "," ",a," -1 | toJson ; regexSplit "," "a" 0 | toJson
base "a/b.c/" ; base "" ; dir "a/b/c" ; dir "a" ; clean "/../a//./b/../c/" ; clean "../../a" ; ext "a.b/c" ; ext "a.tar.gz" ; isAbs "/a"
osBase "/" ; osDir "/a" ; osClean "" ; osExt ".a" ; osIsAbs "a"
urlParse "HTTPS://u:p%40@h.io:8080/a%20b?q=1&r#f%21" ; urlParse "mailto:a@b" ; urlParse "//[::1]:80" ; urlParse "a/b"
urlJoin (dict "scheme" "https" "host" "h" "path" "a b" "query" "q" "fragment" "é" "userinfo" "u:p") ; urlJoin (dict "path" "a:b")
b64enc .u ; b64dec "w6k=" ; b64dec "/w==" | b64enc ; b64dec "YQ" ; b64dec "a!" ; b32enc .s ; b32dec "MFRGG===" ; b32dec "1"
sha1sum .s ; sha256sum .u ; sha512sum "" ; adler32sum .prose
`;

const COLLECTIONS = expressions`
default "d" .empty ; default "d" 0 ; default "d" .n ; default "d" ; default 1 dict ; empty .m ; empty false ; coalesce .x 0 .s ; coalesce
all 1 .s ; all 1 0 ; any 0 "" ; any 0 1 ; ternary "a" "b" .yes ; false | ternary 1 2
typeOf (add 1) ; typeOf (splitList "" "a") ; typeOf (split "" "a") ; typeIs "float64" .n ; typeIsLike "semver.Version" $v ; kindOf .m ; kindOf nil ; kindIs "slice" .l
deepEqual .m (deepCopy .m) ; deepEqual 3 .n ; deepEqual (list "a") (splitList "," "a") ; mustDeepCopy .l
list ; tuple 1 "a" ; append .l 1 ; mustAppend list nil ; push .l .l ; mustPush (until 2) "a" ; prepend .l 0 ; mustPrepend list 0
first .l ; mustFirst list ; last .rows ; mustLast .l ; rest .l ; mustRest list | toJson ; initial .l ; mustInitial (list 1) | toJson
reverse .l ; mustReverse list ; compact (list 0 "" "a" nil) ; mustCompact .l ; uniq (list 1 1.0 1 "1" .m .m) ; mustUniq (list 1 (add 1))
without .l "a" nil ; mustWithout .l 1 ; has "a" .l ; has 1 .l ; mustHas 1 nil ; concat .l (list .l) ; concat | toJson
slice .l 1 ; slice .l 1 3 ; mustSlice .l ; slice list 1 ; chunk 3 .l ; mustChunk 2 list
dict "a" 1 2 nil "odd" ; get .m "b" ; get .m "x" ; hasKey .m "a" ; set .m "b" .l ; unset .m "a" ; pluck "on" (first .rows) (last .rows)
keys .m .m.a | sortAlpha ; values .m | sortAlpha ; pick .m "b" "x" ; omit .m "a" ; dig "a" "c" "d" .m ; dig "a" "x" "d" .m ; dig "nothing" "d" .
merge (dict "a" (dict "c" "" "e" 1) "b" 0 "k-1" "kept") .m ; mustMerge (dict "a" false) (dict "a" true "z" nil) (dict "y" 1)
mergeOverwrite .m (dict "a" (dict "c" "" "d" nil) "b" (dict "x" 1)) ; mustMergeOverwrite .m (dict "a" list) (dict "b" false)
toJson . ; mustToJson (list 1e21 1e-7 "\u2028\x01\xff" $t $v) ; toRawJson .m ; mustToRawJson nil ; toPrettyJson . ; mustToPrettyJson dict
toJson (float64 "nan") ; fromJson §{"a":[1000000,null]}§ ; mustFromJson "[1.0, true]"
toYaml . ; toYaml .prose ; toYaml nil ; toYaml (list (list 1 list) (dict "a" .rows) dict 1e19 1e21 $t)
toYaml (list "" "yes" "1" "1e3" "0x1" "1:30" "2001-01-02" "2001-13-02" "~" "- a" "a: b" "a #b" " a" "it's" "*" "é😀" "a\tb")
toYaml (dict "a" "x\ny" "b" "x\n" "c" "x\n\n" "d" " x\ny" "e" "x \ny" "f" (print "'" .prose) "g" (print "\t" .prose))
toYaml (dict "a10" 1 "a9" 1 "B" 1 "_" 1 "1" 1 "y" 1 (repeat 130 "k") .l "a\nb" .m)
fromYaml "a: [1, on, 010, 2001-01-02]\nb: &x {c: ~}\nd: {<<: *x}" ; fromYaml "" | toJson ; fromYamlArray "- a\n- {b: 1e6}"
`;

const NUMBERS = expressions`
int .big ; int "0x10" ; int "010" ; int "3.0" ; int "3.5" ; int -2.9 ; int true ; int64 "12" ; int64 nil ; float64 "1e3" ; float64 "x"
atoi "010" ; atoi "x" ; atoi "99999999999999999999" ; toDecimal "0777" ; toDecimal 9
add 1 .f "3" ; add 9223372036854775807 1 ; add1 .n ; sub 1 3 ; mul 2 3 .n ; div -7 2 ; mod -7 2 ; max 1 5 "9" ; biggest 1 2 ; min 3 -1
addf 0.1 0.2 ; add1f .f ; subf 0.3 0.1 0.1 ; mulf 1.1 1.1 3 ; divf 2 3 ; divf -10 4 ; maxf 1 .f ; minf 1 "0.5"
ceil 1.1 ; floor -1.1 ; round 123.555555 3 ; round -1.4 0 ; round 1.3 0 0.2 ; round 1250 -2
until 3 ; until -2 ; untilStep 1 8 3 ; untilStep 5 0 -2 ; untilStep 0 5 -1 ; seq 3 ; seq 0 ; seq 2 -1 ; seq 0 2 6 ; seq 0 -2 6 ; seq
`;

const TIMES_AND_VERSIONS = expressions`
$t ; date "Monday Mon January Jan 2006 06 01 1 02 2 _2 002 15 03 3 04 4 05 5 PM pm .000 .999 MST Z07:00 -0700" $t
date "2006-01-02" 1600000000 ; htmlDate $t ; htmlDateInZone $t "Asia/Tokyo" ; unixEpoch $t ; date_in_zone "15 MST" $t "Nowhere/Land"
dateInZone "15:04 MST -07:00" $t "America/New_York" ; dateInZone "15:04 MST" 1600000000 "Europe/Berlin" ; dateInZone "15:04 MST" $t "Asia/Kathmandu"
dateModify "-1.5h" $t ; date_modify "x" $t ; mustDateModify "1h30m10ms" $t ; must_date_modify "0" $t
toDate "2006-01-02" "2021-02-30" ; toDate "Jan _2 06 3:04PM" "feb  3 70 12:05AM" ; mustToDate "2006-01-02T15:04:05Z07:00" "2020-02-29T01:02:03+05:30"
duration "3725" ; duration (int64 95) ; duration 95 ; durationRound "2h10m" ; durationRound "-1000h" ; durationRound 5
list $t.Year $t.Month $t.Day $t.Hour $t.Minute $t.Second $t.Nanosecond $t.YearDay $t.Weekday $t.Weekday.String $t.Location $t.IsZero $t.IsDST
list $t.Unix $t.UnixMilli $t.UnixMicro $t.UnixNano $t.String $t.Local ; "Jan 2" | $t.UTC.Format ; printf "%02d %s" $t.Month $t.Month ; int $t.Month
$t.AddDate 1 -13 30 ; $t.Add 1000 ; $t.Truncate 3600000000000 ; $t.Round 60000000000 ; ($t.In $t.UTC.Location).Location
list ($t.Before now) ($t.After now) ($t.Equal $t) ($t.Compare now) ; ($t.AddDate 0 0 2).Sub $t
(($t.Add 5400500000000).Sub $t).Hours ; (($t.Add 1500).Sub $t).String ; ($t.Sub ($t.Add 1500000000)).Abs.Round 1000000000
$v ; list $v.Major $v.Minor $v.Patch $v.Prerelease $v.Metadata $v.Original $v.String ; semver "01.2" ; eq $v.Major 1 ; add $v.Minor 1
list $v.IncMajor $v.IncMinor $v.IncPatch $v.IncPatch.IncPatch ($v.SetPrerelease "x") ($v.SetMetadata "")
semver "1.2.3-rc.02a" | $v.Compare ; $v.LessThan (semver "1.2.3") ; $v.GreaterThan (semver "1.2.3-rc") ; $v.Equal (semver "1.2.3-rc.1")
`;

const CONSTRAINTS =
  "1.2.3;1.x;*;!=1.2;>1.2;>= 1.2, <2;<=1;~1.2.1;~1;^1.2;^0.2.1;^0.0;1.1 - 1.2;<1 || >=2;>=1.2.3-0"
    .split(";")
    .map((constraint) => {
      const versions = 'splitList " " "0.0.5 0.2.5 0.3.0 1.2.0 1.2.3 1.2.4-rc.1 v1.3 2.0.0"';
      return `{{range ${versions}}}{{semverCompare "${constraint}" .}} {{end}}`;
    });

/** What differs from run to run is reduced to a property that does not. */
const RANDOM_AND_CLOCK = expressions`
randAlphaNum 200 | regexMatch "^[a-zA-Z0-9]{200}$" ; randAlpha 200 | regexMatch "^[a-zA-Z]{200}$" ; randAlpha -1
randNumeric 200 | regexMatch "^[0-9]{200}$" ; randAscii 5000 | splitList "" | uniq | sortAlpha ; randBytes 70000 | b64dec | len
has (randInt -2 1) (list -2 -1 0) ; shuffle .u | splitList "" | sortAlpha ; eq (shuffle .prose) .prose
uuidv4 | regexMatch "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"
encryptAES "key" .u | decryptAES "key" ; encryptAES "key" .prose | len ; decryptAES "key" "BwcHBwcHBwcHBwcHBwcHBwerDjHqBKmF6ou3fyA48Vg="
typeOf now ; gt now.Year 2020 ; now | dateModify "-90m" | ago | trunc 5 ; now | dateModify "-50h" | durationRound
`;

export const SUCCEEDING = [
  ...LANGUAGE,
  ...VALUES_AND_BUILTINS,
  ...TEXT,
  ...COLLECTIONS,
  ...NUMBERS,
  ...TIMES_AND_VERSIONS,
  ...CONSTRAINTS,
  ...RANDOM_AND_CLOCK,
  "a \n\t{{- if\n.yes\n-}}\r\n b{{/* two\nlines */}}{{ end }}{{`c\r\nd`}}",
];

export const UNPARSABLE = [
  ...lines`
{{if .x}}
{{.s
{{range .l}}{{else if .x}}{{end}}
{{range .l}}{{else}}{{break}}{{end}}
{{if .x}}{{define "e"}}{{end}}{{end}}
{{define "e"}}a{{end}}{{define "e"}}b{{end}}
{{$x := 1}}{{define "e"}}{{$x}}{{end}}
{{if true}}{{$x := 1}}{{end}}{{$x}}
`,
  ...expressions`
() ; name ; end ; else ; /* note */ ; (1 ; 1) ; "a ; "\q" ; 'ab' ; 08 ; 1x ; 99999999999999999999 ; .a-b ; "a".b ; 1 | 2 ; $a, $b := .l ; $a=1 ; env "HOME"
`,
];

export const FAILING = [
  "{{range .s}}{{end}}",
  "{{range .n}}{{end}}",
  "{{range $i, $e := 3}}{{end}}",
  ...expressions`
nil ; .x.y ; .s.y ; .l.y ; .s 1 ; 1 | .s ; $x = 1 ; template "absent" ; 9223372036854775808 ; and ; call .s ; fail "no"
upper ; upper "a" "b" ; upper 1 ; upper .n ; upper .x ; upper nil ; repeat .n "a" ; repeat (add 1 1) "a" ; repeat 1.5 "a" ; repeat -1 "a" ; ternary 1 2 "true"
eq .n 3 ; eq .l .l ; eq 1 ; lt true false ; lt .x 1 ; len 1 ; len .x ; index .l 4 ; index .l .n ; index .m 1 ; index .m "x" "y" ; index .x "k"
first .s ; has 1 .s ; slice .s 1 ; slice .l 3 1 ; chunk 0 .l ; get .l "a" ; dig "b" "c" "d" .m ; dig "a" .m ; deepCopy nil ; substr 5 2 .s
div 1 0 ; mod 1 0 ; divf 1 0 ; randInt 1 1 ; regexFind "(" "a" ; mustRegexMatch "(?=a)" "a" ; mustFromJson "{" ; mustToJson 1i ; toRawJson (float64 "inf")
semver "a" ; semverCompare "?" "1" ; $v.Nope ; mustToDate "2006" "x" ; mustDateModify "1" $t ; unixEpoch 1 ; urlParse "http://a b" ; decryptAES "k" "YQ=="
`,
];
