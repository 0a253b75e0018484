decimal: ","
thousands: "."
and: dan
more: "{count} lainnya"
title: Perbandingan enkoder kalimat
heading: "{name}: {n} pasangan {split}"

best: "{best} adalah yang terbaik, dengan {metric} {value} (selang 95% {low} sampai {high})."
best_tied: "{best} memiliki {metric} tertinggi, {value} (selang 95% {low} sampai {high}), tetapi tidak dapat dibedakan dari {tied}."
best_on_dev: "{best} dipilih pada dev, dan memperoleh {metric} {value} pada {split} (selang 95% {low} sampai {high})."
tied: "Hasilnya tidak dapat dibedakan dari {tied}."
ahead: "Pada {split}, hasilnya di bawah {ahead}."
needed: "Diperlukan sekitar {pairs} pasangan untuk membedakannya dari {rival}."
never: "Selisihnya dengan {rival} terlalu kecil untuk dipastikan dengan jumlah pasangan yang wajar."
cheapest: "Yang termurah dan tidak lebih buruk adalah {cheapest}."
cheapest_is_best: "Tidak ada pilihan lebih murah yang terbukti tidak lebih buruk."
at_floor_one: "{entries} tidak mengungguli batas bawah, yaitu {floor}."
at_floor_many: "{entries} tidak mengungguli batas bawah, yaitu {floor}."
floor_overlap: irisan kata
optimistic: "Angka terbaik ini optimistis karena dipilih pada pasangan yang dievaluasi; jika ada bagian dev, select=dev menghindari hal itu."
demonstration: "{entries}: vektor yang dilatih di sini hanya dengan {words} kata sekadar peragaan, dan tidak menunjukkan kemampuan FastText."

overview: Semua himpunan data
overview_note: Metrik utama. Rata-rata diberikan untuk enkoder yang dijalankan pada semua himpunan data.
leaderboard: Peringkat
leaderboard_note: "Kurung siku: selang bootstrap 95%. † tidak dapat dibedakan dari yang terbaik. * mengungguli batas bawah. ± simpangan baku antar-seed."
published: Angka terpublikasi
published_note: Dipublikasikan pihak lain untuk himpunan data ini, bukan hasil pengukuran di sini.
pairs: Uji berpasangan
pairs_note: Selisih metrik utama pada butir yang sama. * signifikan pada taraf 5% setelah koreksi Holm.
matrix: Matriks signifikansi
matrix_note: Baris dikurangi kolom. Berwarna dan bertanda * jika signifikan setelah koreksi Holm. Arahkan kursor ke sel untuk melihat selang dan nilai p.
marking: Pada skala skor acuan
marking_note: "Skor dipetakan ke skor acuan dengan garis yang disuaikan pada {source}. Untuk MAE dan RMSE, makin rendah makin baik."
source_dev: pasangan dev
source_train: pasangan train
source_folds: lipatan lain dari lima lipatan
scatter: Skor model terhadap skor acuan
scatter_note: Arahkan kursor ke titik untuk membaca kalimatnya. Garis merah adalah garis regresi.
sampled: "Yang digambar adalah sampel {count} pasangan."
bands: Skor menurut rentang skor acuan
bands_note: Kotak memuat separuh tengah skor, dan garisnya memuat 90% tengah. Kotak yang bertumpang tindih berarti enkoder tidak dapat memisahkan rentang tersebut.
slices: Hasil per kategori
slices_note: "Jika skor acuan hampir tidak bervariasi, bias bertanda (taksiran dikurangi skor acuan) menggantikan korelasi dan tidak diperingkat. Kelompok kecil (abu-abu atau bertanda ‡) juga tidak. Kategori bertanda ° diturunkan dengan aturan."
slices_sampled: "Kategori turunan dihitung dari sampel {count} pasangan."
errors: Kesalahan
over: "{entry}: paling dinilai terlalu tinggi"
under: "{entry}: paling dinilai terlalu rendah"
disagreement: "Perbedaan terbesar antara {first} dan {second}"
unknown: "{entry}: kata tak dikenal yang paling sering"
cost: Biaya
cost_note: Angka tiap pekerjaan sendiri, pada mesin yang menjalankannya. Memori adalah tambahan pada proses akibat memuat model dan mengodekan teks.
measured_earlier: sebelumnya
contended: bersamaan dengan pekerjaan lain
measured_now: pada eksekusi ini
methods: Metode

encoder: Enkoder
spearman: Spearman
pearson: Pearson
spearman_within: Dalam kelompok
dev_spearman: Spearman pada dev
mae: MAE
rmse: RMSE
kappa: Kappa kuadratik
bias: bias
constant: prediktor konstan
mean: Rata-rata
source: Sumber
first: Pertama
second: Kedua
difference: Selisih
p: p
p_holm: p (Holm)
category: Kategori
slice: Kelompok
measure: Ukuran
text_1: Kalimat 1
text_2: Kalimat 2
gold: Skor acuan
estimate: Taksiran
score: Skor model
word: Kata
count: Jumlah
sentences_per_second: Kalimat per detik
latency_ms: Latensi (ms)
peak_memory_mb: Memori puncak (MB)
size_mb: Ukuran (MB)
dimensions: Dimensi
licence: Lisensi
measured: Diukur
seeds: "({count} seed)"
phrases:
  the other folds (5-fold stratified cross-validation): lipatan lainnya (validasi silang berstrata lima lipatan)
  four fifths to learn, one to stop: empat perlima untuk belajar, seperlima untuk berhenti
  unweighted n-grams: n-gram tanpa bobot
  fixed fusion weights: bobot fusi tetap
  nothing: tanpa data
  " and ": " dan "
derived:
  length: panjang
  short: pendek
  medium: sedang
  long: panjang
  word overlap: irisan kata
  low: rendah
  high: tinggi
  unknown words: kata tak dikenal
  none: tidak ada
  some: sedikit
  many: banyak
  gold band: rentang skor acuan
  sentence form: bentuk kalimat
  narrative: naratif
  imperative: perintah
  question: tanya
  negation: negasi
  absent: tidak ada
  present: ada
  alike: sama
  differs: berbeda
  numbers: bilangan
  differ: berbeda
  rewording: pengubahan kata
  same words: kata sama
  synonym swap: tukar sinonim
  free paraphrase: parafrasa bebas

methods_data: "Evaluasi dilakukan pada {n} pasangan di bagian {split} dari {name} ({source}; sidik isi {fingerprint}). Baris yang tidak dapat dipakai dan dikeluarkan: {left_out}. Pasangan duplikat: {duplicates}, {fate}."
kept: dipertahankan
dropped: dibuang
methods_builtin: Kalimatnya ditulis oleh model dan skor acuannya dilabeli oleh model.
methods_encoders: "Enkoder yang dibandingkan: {encoders}."
methods_fitted: "disuaikan pada {source}"
methods_statistics: "Kami melaporkan korelasi Spearman dan Pearson antara skor model dan skor acuan, dengan selang persentil 95% dari {resamples} sampel ulang bootstrap atas {units} (Efron 1979); sampel ulang yang tak terdefinisi (paling banyak {dropped}) dibuang. Enkoder dibandingkan pada sampel ulang yang sama, dengan nilai p dua sisi dari galat baku bootstrap dan koreksi Holm (1979) atas semua pasangan enkoder."
units_rows: pasangan kalimat
units_groups: "{groups} kelompok utuh, diperlebar menurut t Student"
methods_subsampled: "Sampel ulang diambil dari subsampel berukuran sekitar {count} pasangan, lalu diskalakan ke ukuran penuh."
methods_software: "Perangkat lunak: {versions}."
command: Perintah

seen: "{entries} pernah melihat {count} butir yang dievaluasi saat pelatihan; tabel peringkat juga memuat hasil tanpa butir itu."
collapsed: "{entries}: kolaps, yaitu memberi kelas yang sama pada semua teks."
ceiling: "{entries}: membaca terjemahan manusia atas teks uji, yang merupakan batas atas bagi terjemahan mesin."
cross_validated: "{entries}: tidak ada bagian train, sehingga hasilnya berasal dari validasi silang berstrata lima lipatan."
only_in_test: "Label yang tidak pernah muncul saat pelatihan, dan dihitung sebagai kesalahan: {labels}."
near_copies: "{entries} pernah melihat salinan yang hampir sama dari sekitar {count} teks yang dievaluasi dan tidak terhitung sebagai pernah dilihat, sehingga semua angkanya optimistis."
rare: "Label yang hanya memiliki satu atau dua teks, tetapi dalam F1 makro sama beratnya dengan label lain: {labels}."
untranslated: "{entries}: tidak ada yang diterjemahkan karena data latih dan uji berbahasa sama."
optimistic_other_devs: "Angka terbaik ini optimistis karena dipilih pada butir yang dievaluasi: select=dev tidak dapat memilih di antara entri yang bagian dev-nya berbeda."
floor_majority: kelas mayoritas
steps: Sumbangan tiap pengaturan
step_from: Dari
step: Pengaturan
weights: "{entry}: bobot kata pada beberapa pasangan"
weights_note: Untuk pasangan lain, gunakan sepadan score dengan run=ID dan explain=true.
metrics: Akurasi, presisi, recall, dan F1
metrics_note: Ya atau tidak, dengan ambang yang dipilih di luar pasangan yang dievaluasi. Rata-rata makro membobot kedua kelas sama besar.
classes: Hasil per kelas
classes_note: Jika ada beberapa seed, yang ditampilkan adalah eksekusi terbaru. Selang berasal dari 2.000 sampel ulang.
confusion: "{entry}: matriks konfusi"
confusion_note: Baris adalah label acuan, dan kolom adalah prediksi.
confusion_cut: "Hanya {count} kelas terbesar yang ditampilkan."
confident: "{entry}: kesalahan dengan keyakinan tertinggi"
languages: "{entry}: bahasa latih terhadap bahasa uji"
languages_note: F1 makro. Baris adalah data latih, dan kolom adalah bahasa uji.
trained_on: Dilatih pada
spearman_unseen: Tanpa pasangan yang pernah dilihat
f1_unseen: Tanpa teks yang pernah dilihat
dev_f1: F1 pada dev
roc_auc: ROC AUC
average_precision: Presisi rata-rata
accuracy: Akurasi
precision: Presisi makro
recall: Recall makro
f1: F1 makro
precision_weighted: Presisi berbobot
recall_weighted: Recall berbobot
f1_weighted: F1 berbobot
class: Kelas
class_precision: Presisi
class_recall: Recall
class_f1: F1
text: Teks
predicted: Prediksi
confidence: Keyakinan

labelled:
  heading: "{name}: {n} teks {split}"
  needed: "Diperlukan sekitar {pairs} teks untuk membedakannya dari {rival}."
  never: "Selisihnya dengan {rival} terlalu kecil untuk dipastikan dengan jumlah teks yang wajar."
  optimistic: "Angka terbaik ini optimistis karena dipilih pada teks yang dievaluasi; jika ada bagian dev, select=dev menghindari hal itu."
  metrics_note: Rata-rata makro membobot semua kelas sama besar, sedangkan rata-rata berbobot mengikuti ukuran kelas.
  slices_note: "Kelompok kecil (abu-abu atau bertanda ‡) tidak diperingkat. Kategori bertanda ° diturunkan dengan aturan."
  slices_sampled: "Kategori turunan dihitung dari sampel {count} teks."
  gold: Label acuan
  methods_data: "Evaluasi dilakukan pada {n} teks di bagian {split} dari {name} ({source}; sidik isi {fingerprint}). Baris yang tidak dapat dipakai dan dikeluarkan: {left_out}. Teks duplikat: {duplicates}, {fate}."
  methods_statistics: "Kami melaporkan F1, presisi, dan recall makro serta akurasi, dengan selang persentil 95% dari {resamples} sampel ulang bootstrap atas {units} (Efron 1979); sampel ulang yang tak terdefinisi (paling banyak {dropped}) dibuang. Pengklasifikasi dibandingkan pada sampel ulang yang sama, dengan nilai p dua sisi dari galat baku bootstrap dan koreksi Holm (1979) atas semua pasangan pengklasifikasi."
  units_rows: teks
  methods_subsampled: "Sampel ulang diambil dari subsampel berukuran sekitar {count} teks, lalu diskalakan ke ukuran penuh."
